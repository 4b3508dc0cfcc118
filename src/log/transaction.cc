#include "log/transaction.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "base/url.h"
#include "log/checkpoint_writer.h"
#include "log/cleanup.h"
#include "log/history.h"
#include "protocol/features.h"
#include "protocol/file_filter.h"
#include "protocol/iceberg_compat.h"
#include "protocol/paths.h"
#include "protocol/properties.h"
#include "protocol/schema_change.h"
#include "protocol/statistics.h"

namespace deltaic {
namespace {

int64_t last_row_id(const DomainMetadata& domain) {
  return member_integer(parse_json_object(domain.configuration).value_or(JsonMembers()),
                        "rowIdHighWaterMark")
      .value_or(-1);
}

/// Whether files written for one are right for the other.
bool is_same_table(const TableDefinition& left, const TableDefinition& right) {
  return left.schema == right.schema && left.partition_columns == right.partition_columns &&
         left.properties() == right.properties() && left.stored_columns() == right.stored_columns();
}

/// Gives a catalog's table what the catalog demands, and rids a copy of one of its ties.
TableDefinition fitted_to(const Store& store, TableDefinition table) {
  const auto demands = store.catalog_demands();
  if (!demands && !supports(table.protocol, kCatalogManaged)) return table;
  Properties& properties = table.metadata.configuration;
  const bool was_tied = properties.erase(property::kCatalogTableId) > 0;
  if (!demands && !was_tied)
    fail(ErrorCode::Unsupported, "Only a catalog can give a table the feature '{}'",
         kCatalogManaged);
  if (demands) properties.insert(demands->begin(), demands->end());
  return define_table(demands ? table.protocol : without_feature(table.protocol, kCatalogManaged),
                      table.metadata, table.schema);
}

/// Otherwise the next version's name could be free only because its entry has expired.
void require_anchored(const Snapshot& base) {
  if (base.is_anchored()) return;
  fail(ErrorCode::Conflict,
       "The log of {} has expired or was replaced since version {} was read. Open the table again",
       base.store()->locate(), base.version());
}

}  // namespace

Transaction::Transaction(std::shared_ptr<Store> store, SnapshotPtr base, const Settings& settings,
                         CommitOptions options)
    : store_(std::move(store)),
      base_(std::move(base)),
      settings_(settings),
      options_(std::move(options)),
      id_(new_uuid()),
      next_version_(base_ ? base_->version() + 1 : 0) {
  if (base_) require_writable(definition().protocol, definition().properties());
  store_->expect_write();
  for (const auto& [key, json] : options_.user_metadata) {
    if (json.find('\n') != std::string::npos || !is_valid_json(json)) {
      fail(ErrorCode::InvalidArgument, "The commit metadata '{}' is not one line of JSON", key);
    }
  }
  for (AppTransaction transaction : options_.transactions) {
    if (std::ranges::count(options_.transactions, transaction.app_id, &AppTransaction::app_id) >
        1) {
      fail(ErrorCode::InvalidArgument, "The application id '{}' is given twice",
           transaction.app_id);
    }
    transaction.last_updated = transaction.last_updated.value_or(now_millis());
    actions_.transactions.push_back(std::move(transaction));
  }
}

bool Transaction::is_replay() const {
  return base_ && !actions_.transactions.empty() && are_replays(base_->markers().transactions);
}

bool Transaction::are_replays(const std::map<std::string, AppTransaction>& recorded) const {
  const auto is_recorded = [&](const AppTransaction& transaction) {
    const auto entry = recorded.find(transaction.app_id);
    return entry != recorded.end() && entry->second.version >= transaction.version;
  };
  const auto replayed = std::ranges::find_if(actions_.transactions, is_recorded);
  if (replayed == actions_.transactions.end()) return false;
  if (std::ranges::all_of(actions_.transactions, is_recorded)) return true;
  fail(ErrorCode::Conflict,
       "The table already has version {} of application '{}', but not this commit's other "
       "transactions",
       replayed->version, replayed->app_id);
}

void Transaction::set_definition(TableDefinition definition) {
  definition = fitted_to(*store_, std::move(definition));
  if (base_) require_iceberg_change(base_->definition(), definition);
  actions_.protocols.clear();
  if (!base_ || definition.protocol != base_->definition().protocol)
    actions_.protocols = {definition.protocol};
  actions_.metadata = {definition.metadata};
  new_definition_ = std::make_unique<TableDefinition>(std::move(definition));
}

const TableDefinition& Transaction::definition() const {
  return new_definition_ ? *new_definition_ : base_->definition();
}

void Transaction::read_file(const AddFile& file) { read_paths_.insert(decode_path(file.path)); }

void Transaction::read_everything() {
  read_rows({});
  reads_all_files_ = true;
}

void Transaction::require_removable() const {
  if (property_flag(base_->definition().properties(), property::kAppendOnly)) {
    fail(ErrorCode::ConstraintViolated,
         "The table is append-only ({}), so no row can be replaced or removed",
         property::kAppendOnly);
  }
}

void Transaction::remove(const AddFile& file, bool data_change) {
  if (data_change) require_removable();
  read_file(file);
  actions_.removes.push_back(to_remove(file, now_millis()));
  actions_.removes.back().data_change = data_change;
}

CommitOutcome Transaction::commit(const Operation& operation,
                                  const std::function<void(bool)>& keep_files) {
  // Looking for other commits first would cost a round trip, and there seldom are any.
  for (int64_t lost = store_->is_remote() ? -1 : 0;; ++lost) {
    check_interrupt();
    if (lost < 0 && base_) require_anchored(*base_);
    if (lost >= 0 && !catch_up()) return {next_version_ - 1, false};
    if (try_commit(operation, keep_files)) break;
    keep_files(false);
    if (options_.max_retries && lost >= *options_.max_retries)
      conflict("came first, and no retry is left");
  }
  maintain();
  return {next_version_, true};
}

/// Checks the commits since the base. Returns false if they make this one a replay.
bool Transaction::catch_up() {
  if (base_ && next_version_ == base_->version() + 1) require_anchored(*base_);
  std::vector<Actions> winners;
  std::map<std::string, AppTransaction> recorded;
  while (true) {
    const std::string path = commit_path(next_version_ + std::ssize(winners));
    const BufferPtr text = store_->read(path);
    if (!text) break;
    winners.push_back(parse_actions(view_of(*text), store_->locate(path)));
    for (const AppTransaction& entry : winners.back().transactions) recorded[entry.app_id] = entry;
  }
  if (are_replays(recorded)) {
    next_version_ += std::ssize(winners);
    return false;
  }
  for (const Actions& winner : winners) {
    if (options_.max_retries == 0) conflict("came first, and no retry is allowed");
    follow_definition(winner);
    check_files(winner);
    for (const DomainMetadata& domain : winner.domains) {
      if (domain.domain == kRowTrackingDomain) last_row_id_ = last_row_id(domain);
      if (std::ranges::count(domains_, domain.domain, &DomainMetadata::domain) > 0)
        conflict(fmt::format("also set {}", domain.domain));
    }
    for (const AppTransaction& entry : winner.transactions) {
      if (std::ranges::count(actions_.transactions, entry.app_id, &AppTransaction::app_id) > 0) {
        conflict(fmt::format("was made by the same application, '{}'", entry.app_id));
      }
    }
    ++next_version_;
  }
  return true;
}

void Transaction::follow_definition(const Actions& winner) {
  if (winner.protocols.empty() && winner.metadata.empty()) return;
  const SnapshotPtr snapshot = Snapshot::load(store_, settings_, next_version_);
  const TableDefinition& theirs = snapshot->definition();
  // Appenders that race to create the same table, or to add the same columns, do not conflict.
  if (!is_blind_append() || !domains_.empty() || !is_same_table(theirs, definition())) {
    conflict(next_version_ == 0 ? "created the table"
                                : "changed the table's schema, properties or protocol");
  }
  require_writable(theirs.protocol, theirs.properties());
  new_definition_ = std::make_unique<TableDefinition>(theirs);
  actions_.protocols.clear();
  actions_.metadata.clear();
}

void Transaction::check_files(const Actions& winner) const {
  for (const RemoveFile& file : winner.removes) {
    if (reads_all_files_ || read_paths_.contains(decode_path(file.path))) {
      conflict(fmt::format("removed {}, which this operation read", file.path));
    }
  }
  for (const Predicate& predicate : read_predicates_) {
    FileFilter filter(base_ ? base_->definition() : definition(), predicate);
    for (const AddFile& file : winner.adds) {
      if (file.data_change && filter.judge(file) != FileFilter::Verdict::NoRows) {
        conflict(fmt::format("added rows that this operation would have read or replaced, in {}",
                             file.path));
      }
    }
  }
}

void Transaction::conflict(std::string_view reason) const {
  throw LostRace(fmt::format("Nothing was committed to {}: the concurrent commit {} {}",
                             store_->locate(), next_version_, reason));
}

std::string Transaction::commit_info(const Operation& operation,
                                     std::optional<int64_t> stamp) const {
  JsonMembers parameters;
  for (const auto& [name, value] : operation.parameters)
    parameters[name] = to_json_string(redact_sql(value));
  JsonMembers metrics;
  for (const auto& [name, value] : operation.metrics)
    metrics[name] = to_json_string(std::to_string(value));
  JsonMembers info = options_.user_metadata;
  info.erase("inCommitTimestamp");
  if (stamp) info["inCommitTimestamp"] = std::to_string(*stamp);
  if (base_) info["readVersion"] = std::to_string(base_->version());
  info["timestamp"] = std::to_string(stamp.value_or(now_millis()));
  info["operation"] = to_json_string(operation.name);
  info["operationParameters"] = to_json_object(parameters);
  info["operationMetrics"] = to_json_object(metrics);
  info["isolationLevel"] = to_json_string("Serializable");
  info["isBlindAppend"] = is_blind_append() ? "true" : "false";
  info["engineInfo"] = to_json_string(fmt::format("Deltaic/{}", version()));
  info["txnId"] = to_json_string(id_);
  return to_json_object(info);
}

/// The in-commit timestamp, if the table has them. The commit that turns them on records that.
std::optional<int64_t> Transaction::stamp() {
  if (!definition().has_in_commit_timestamps()) return std::nullopt;
  if (next_version_ == 0) return now_millis();
  const std::string previous = commit_path(next_version_ - 1);
  if (!base_ || base_->definition().has_in_commit_timestamps() || actions_.metadata.empty()) {
    return std::max(now_millis(),
                    in_commit_timestamp(read_actions(*store_, previous), next_version_ - 1) + 1);
  }
  const int64_t time =
      std::max(now_millis(), store_->stat(previous).value_or(FileInfo()).modified_millis + 1);
  actions_.metadata[0].configuration[property::kInCommitTimestampsVersion] =
      std::to_string(next_version_);
  actions_.metadata[0].configuration[property::kInCommitTimestampsSince] = std::to_string(time);
  return time;
}

/// Gives new files their row ids, afresh for each attempt.
void Transaction::number_rows() {
  actions_.domains = domains_;
  if (!supports(definition().protocol, "rowTracking") ||
      property_flag(definition().properties(), property::kRowTrackingSuspended))
    return;
  if (!unnumbered_) {
    unnumbered_.emplace();
    for (size_t i = 0; i < actions_.adds.size(); ++i) {
      if (!actions_.adds[i].base_row_id) unnumbered_->push_back(i);
    }
  }
  if (actions_.adds.empty()) return;
  if (!last_row_id_ && base_)
    last_row_id_ = last_row_id(base_->markers().domains[kRowTrackingDomain]);
  int64_t last = last_row_id_.value_or(-1);
  // A clone's files bring their ids along.
  for (const size_t i : *unnumbered_) actions_.adds[i].base_row_id.reset();
  for (const AddFile& file : actions_.adds) {
    if (file.base_row_id)
      last = std::max(last, *file.base_row_id + logged_row_count(file).value_or(1) - 1);
  }
  for (const size_t i : *unnumbered_) {
    AddFile& file = actions_.adds[i];
    const auto rows = logged_row_count(file);
    if (!rows)
      fail(ErrorCode::Unsupported,
           "Row tracking needs the number of rows of {}, which has no statistics", file.path);
    file.base_row_id = std::exchange(last, last + *rows) + 1;
    file.default_row_commit_version = next_version_;
  }
  if (last == last_row_id_.value_or(-1)) return;
  actions_.domains.push_back(
      {kRowTrackingDomain, fmt::format(R"({{"rowIdHighWaterMark":{}}})", last)});
}

bool Transaction::try_commit(const Operation& operation,
                             const std::function<void(bool)>& keep_files) {
  number_rows();
  stamp_ = stamp();
  actions_.commit_info = commit_info(operation, stamp_);

  const BufferPtr entry = arrow::Buffer::FromString(serialize_actions(actions_));
  const std::string path = commit_path(next_version_);
  std::string failure;
  keep_files(true);
  try {
    if (store_->put_if_absent(path, {&entry, 1})) return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::CommitUnknown) {
      keep_files(false);
      throw;
    }
    failure = error.what();
  }
  // The entry holds a unique id, so reading it back tells whose it is. Even a refusal needs this,
  // as a store may refuse its own repeat of a request that succeeded.
  try {
    if (const BufferPtr stored = store_->read(path)) return stored->Equals(*entry);
  } catch (const Error& error) {
    failure = error.what();
  }
  fail(ErrorCode::CommitUnknown,
       "Version {} of {} may or may not have been committed. Look for the txnId {} in the history "
       "before writing again. {}",
       next_version_, store_->locate(), id_, failure);
}

/// Follows from the previous version's, so that no commit has to list the files.
std::optional<Checksum> Transaction::next_checksum() const {
  std::optional<Checksum> sums = next_version_ == 0 ? std::optional(Checksum()) : std::nullopt;
  if (base_ && base_->version() == next_version_ - 1) {
    sums = base_->checksum();
  } else if (const BufferPtr text =
                 sums ? nullptr : store_->read(checksum_path(next_version_ - 1))) {
    sums = parse_checksum(view_of(*text));
  }
  if (!sums || may_repeat_files_) return std::nullopt;
  sums->file_count += std::ssize(actions_.adds) - std::ssize(actions_.removes);
  for (const AddFile& file : actions_.adds) sums->table_size_bytes += file.size;
  for (const RemoveFile& file : actions_.removes) sums->table_size_bytes -= file.size.value_or(0);
  return sums;
}

void Transaction::maintain() const noexcept try {
  const auto record = [&](Checksum sums) {
    sums.protocol = definition().protocol;
    sums.metadata = actions_.metadata.empty() ? definition().metadata : actions_.metadata[0];
    sums.in_commit_timestamp = stamp_;
    store_->put_hint(checksum_path(next_version_),
                     std::array{arrow::Buffer::FromString(serialize_checksum(sums))});
  };
  const Properties& properties = definition().properties();
  const int64_t interval = property_number(properties, property::kCheckpointInterval).value_or(1);
  if (!options_.checkpoint || next_version_ == 0 || next_version_ % interval != 0) {
    if (const auto sums = next_checksum()) record(*sums);
    return;
  }
  const SnapshotPtr snapshot = Snapshot::load(store_, settings_, next_version_);
  record(write_checkpoint(*snapshot));

  if (options_.clean_up_log.value_or(property_flag(properties, property::kLogCleanup)))
    clean_up_log(*snapshot);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  // The commit stands, so this must not look like a failure. The next interval tries again.
}

}  // namespace deltaic
