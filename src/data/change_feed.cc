#include "data/change_feed.h"

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/calendar.h"
#include "base/fail.h"
#include "data/file_scan.h"
#include "log/history.h"
#include "protocol/extra_columns.h"
#include "protocol/file_filter.h"
#include "protocol/paths.h"
#include "protocol/properties.h"

namespace deltaic {
namespace {

/// A file to read, with the feed's constant columns among its partition values.
struct Piece {
  AddFile file;
  bool stores_type = false;
  std::optional<DeletionVector> only;  ///< Reads just these rows, less those of the file's vector.
};

TableDefinition feed_table(const TableDefinition& table, bool stores_type) {
  TableDefinition feed =
      with_column(table, kChangeTypeColumn, TypeId::String, Role::Feed, !stores_type);
  feed = with_column(std::move(feed), kCommitVersionColumn, TypeId::Long, Role::Feed, true);
  return with_column(std::move(feed), kCommitTimestampColumn, TypeId::Timestamp, Role::Feed, true);
}

/// Old writers leave the partition values out of a tombstone.
NullableMap partition_before(const Snapshot& end, int64_t version, const std::string& path) {
  NullableMap values;
  if (end.definition().partition_columns.empty()) return values;
  Snapshot::load(end.store(), end.settings(), version - 1)
      ->for_each_file(false, [&](AddFile&& file) {
        if (file.path == path) values = std::move(file.partition_values);
      });
  return values;
}

std::vector<Piece> pieces_of(const Actions& commit, const Snapshot& end, int64_t version) {
  std::vector<Piece> pieces;
  for (const ChangeFile& file : commit.changes)
    pieces.push_back({{file.path, file.partition_values, file.size}, true});
  if (!pieces.empty()) return pieces;
  const auto add = [&](AddFile file, const char* type, std::optional<DeletionVector> only = {}) {
    file.partition_values.emplace_back(kChangeTypeColumn, type);
    pieces.push_back({std::move(file), false, std::move(only)});
  };
  std::map<std::string, AddFile> removed;
  for (const RemoveFile& file : commit.removes) {
    if (!file.data_change) continue;
    removed[decode_path(file.path)] = {
        .path = file.path,
        .partition_values = file.partition_values ? *file.partition_values
                                                  : partition_before(end, version, file.path),
        .deletion_vector = file.deletion_vector};
  }
  for (const AddFile& file : commit.adds) {
    if (!file.data_change) continue;
    const auto before = removed.extract(decode_path(file.path));
    if (!before) add(file, "insert");
    if (before && file.deletion_vector) add(before.mapped(), "delete", file.deletion_vector);
    if (before && before.mapped().deletion_vector)
      add(file, "insert", before.mapped().deletion_vector);
  }
  for (auto& [path, file] : removed) add(std::move(file), "delete");
  return pieces;
}

class ChangeFeed final : public Source {
 public:
  ChangeFeed(SnapshotPtr end, int64_t first)
      : end_(std::move(end)),
        first_(first),
        tables_{std::make_shared<TableDefinition>(feed_table(end_->definition(), false)),
                std::make_shared<TableDefinition>(feed_table(end_->definition(), true))} {
    if (first > end_->version()) return;
    times_ = commit_times(*end_, first);
    require_readable_feed(first,
                          Snapshot::load(end_->store(), end_->settings(), first)->definition());
    for (int64_t version = first; version <= end_->version(); ++version) {
      const Actions commit = read_actions(*end_->store(), commit_path(version));
      if (commit.metadata.empty()) continue;
      require_readable_feed(version, {end_->definition().protocol, commit.metadata.back()});
      if (!commit.removes.empty() && version == first)
        require_same_layout(
            version, Snapshot::load(end_->store(), end_->settings(), version - 1)->definition());
    }
  }

  [[nodiscard]] const Schema& schema() const override { return tables_[0]->schema; }
  [[nodiscard]] bool can_filter(size_t /*column*/) const override { return true; }
  [[nodiscard]] Layout cheapest_layout() const override { return Layout::Views; }
  [[nodiscard]] int64_t estimated_rows() const override { return 1000 * std::ssize(times_); }

  [[nodiscard]] ScanTasks scan(const ScanRequest& request) const override {
    std::array<std::shared_ptr<const ScanContext>, 2> contexts;
    for (size_t i = 0; i < contexts.size(); ++i) {
      contexts[i] = std::make_shared<ScanContext>(
          ScanContext{end_->store(), tables_[i], request,
                      to_arrow(select_fields(schema(), request.columns), request.layout), true});
    }
    return {[contexts, end = end_, first = first_, times = times_, done = size_t{0},
             pieces = std::deque<Piece>()]() mutable -> BatchIterator {
      for (; pieces.empty() && done < times.size(); ++done) {
        const int64_t version = first + static_cast<int64_t>(done);
        for (Piece& piece :
             pieces_of(read_actions(*end->store(), commit_path(version)), *end, version)) {
          piece.file.partition_values.emplace_back(kCommitVersionColumn, std::to_string(version));
          piece.file.partition_values.emplace_back(
              kCommitTimestampColumn,
              format_value(Int128{times[done]} * kMicrosPerMilli, {TypeId::Timestamp}));
          const ScanContext& context = *contexts[piece.stores_type ? 1 : 0];
          if (FileFilter(*context.table, context.request.filter).judge(piece.file) !=
              FileFilter::Verdict::NoRows)
            pieces.push_back(std::move(piece));
        }
      }
      if (pieces.empty()) return {};
      const Piece piece = std::move(pieces.front());
      pieces.pop_front();
      return scan_file(
          contexts[piece.stores_type ? 1 : 0],
          {.file = piece.file,
           .only = piece.only ? load_deleted_rows(*end->store(), *piece.only) : nullptr});
    }};
  }

 private:
  void require_readable_feed(int64_t version, const TableDefinition& table) const {
    if (!property_flag(table.properties(), property::kChangeDataFeed)) {
      fail(ErrorCode::VersionNotFound,
           "The change feed of {} was off at version {}. It is set with {}",
           end_->store()->locate(), version, property::kChangeDataFeed);
    }
    require_same_layout(version, table);
  }

  void require_same_layout(int64_t version, const TableDefinition& table) const {
    const auto partitions = [](const TableDefinition& one) {
      return field_names(select_fields(one.physical, one.partition_columns));
    };
    if (partitions(table) == partitions(end_->definition())) return;
    fail(ErrorCode::SchemaMismatch,
         "The partition columns changed at or after version {}. Read the changes before and after "
         "that apart",
         version);
  }

  SnapshotPtr end_;
  int64_t first_;
  std::array<std::shared_ptr<const TableDefinition>, 2>
      tables_;  ///< For data files and for change files.
  std::vector<int64_t> times_;
};

}  // namespace

SourcePtr open_change_feed(const std::shared_ptr<Store>& store, const FeedRange& range,
                           const Settings& settings) {
  SnapshotPtr end = Snapshot::load(store, settings);
  const int64_t first =
      range.first_time ? version_since(*end, *range.first_time) : range.first_version.value_or(0);
  if (first < 0 || (first > end->version() && !range.allow_later)) {
    fail(ErrorCode::VersionNotFound,
         "The changes of {} cannot start at version {}. Its latest is {}", store->locate(), first,
         end->version());
  }
  if (range.last_version && *range.last_version < first && !range.first_time)
    fail(ErrorCode::InvalidArgument, "The changes start at version {}, after their end at {}",
         first, *range.last_version);
  if (range.last_time) end = snapshot_at(store, settings, *range.last_time, true);
  if (range.last_version && *range.last_version < end->version())
    end = Snapshot::load(store, settings, range.last_version);
  return std::make_shared<ChangeFeed>(std::move(end), first);
}

}  // namespace deltaic
