#include "ops/drop_feature.h"

#include <set>
#include <string>
#include <vector>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"
#include "data/table_source.h"
#include "data/table_writer.h"
#include "log/checkpoint_writer.h"
#include "log/cleanup.h"
#include "log/transaction.h"
#include "protocol/clustering.h"
#include "protocol/deletion_vector.h"
#include "protocol/extra_columns.h"
#include "protocol/features.h"
#include "protocol/iceberg_compat.h"
#include "protocol/paths.h"
#include "protocol/properties.h"
#include "protocol/type_widening.h"

namespace deltaic {
namespace {

constexpr auto kOperation = "DROP FEATURE";
constexpr int64_t kTruncationMillis = kMicrosPerDay / kMicrosPerMilli;

void erase_annotations(Schema& schema, std::string_view prefix) {
  for (Field& field : schema) {
    std::erase_if(field.metadata,
                  [&](const auto& entry) { return entry.first.starts_with(prefix); });
    erase_annotations(field.type.children, prefix);
  }
}

class FeatureDrop {
 public:
  FeatureDrop(SnapshotPtr base, const Feature& feature)
      : base_(std::move(base)),
        feature_(feature),
        // A preview leaves the same traces as the feature that it became.
        kind_(*find_feature(split(feature.name, '-')[0])) {}

  int64_t run() {
    base_->store()->require_upkeep(kOperation);
    const TableDefinition table = without_traces();
    require_unneeded(table);
    remove_traces(table);
    if (feature_.binds_readers) write_checkpoint(*base_);
    downgrade();
    if (feature_.binds_readers) write_checkpoint(*base_);
    return base_->version();
  }

 private:
  [[nodiscard]] bool is(std::string_view name) const { return kind_.name == name; }

  [[nodiscard]] TableDefinition without_traces() const {
    Metadata metadata = base_->definition().metadata;
    Schema schema = base_->definition().schema;
    const auto erase = [&](std::initializer_list<const char*> keys) {
      for (const char* key : keys) metadata.configuration.erase(key);
    };
    if (kind_.switch_key != nullptr) erase({kind_.switch_key});
    if (is("inCommitTimestamp"))
      erase({property::kInCommitTimestampsSince, property::kInCommitTimestampsVersion});
    if (is("rowTracking"))
      erase({property::kRowIdColumn, property::kRowVersionColumn, property::kRowTrackingSuspended});
    if (is("columnMapping")) erase({property::kMaxColumnId});
    if (is("columnMapping")) erase_annotations(schema, "delta.columnMapping.");
    if (is("typeWidening")) erase_annotations(schema, kTypeChangesKey);
    if (schema != base_->definition().schema) metadata.schema_json = schema_to_json(schema);
    return {base_->definition().protocol, std::move(metadata)};
  }

  void require_unneeded(const TableDefinition& table) const {
    const auto refuse = [&](std::string_view reason) {
      fail(ErrorCode::InvalidArgument, "Cannot drop the feature {}, because {}", feature_.name,
           reason);
    };
    if (is_used(kind_, table.properties(), table.schema)) refuse("a column or constraint uses it");
    if (supports(without_feature(table.protocol, feature_.name), feature_.name))
      refuse("another feature needs it");
    if (is("domainMetadata") && !base_->markers().domains.empty()) refuse("the table has domains");
    require_iceberg_compatible(table);
  }

  [[nodiscard]] bool must_rewrite(const TableDefinition& table, const AddFile& file) const {
    // The log does not tell which files hold an old type, name or layout.
    return is("deletionVectors")
               ? file.deletion_vector.has_value()
               : is("variantShredding") || table.schema != base_->definition().schema;
  }

  void remove_traces(const TableDefinition& table) {
    Transaction transaction(base_->store(), base_, base_->settings(), {});
    transaction.read_everything();
    if (table.properties() != base_->definition().properties() ||
        table.schema != base_->definition().schema)
      transaction.set_definition(table);
    std::vector<AddFile> old;
    base_->for_each_file(false, [&](AddFile&& file) {
      if (!must_rewrite(table, file)) return;
      transaction.remove(file, false);
      old.push_back(std::move(file));
    });
    if (transaction.is_empty()) return;
    if (const auto domains = base_->markers().domains;
        is("columnMapping") && domains.contains(kClusteringDomain)) {
      std::vector<std::vector<std::string>> names;
      for (const ColumnPath& path : clustering_columns(base_->definition(), domains))
        names.push_back(names_at(table.schema, path));
      transaction.set_domain(clustering_domain(table, names));
    }
    const TableSource source(base_->store(), with_row_tracking(base_->definition()),
                             std::move(old));
    const TableDefinition stored = is("rowTracking") ? table : with_row_tracking(table);
    FileSet files(base_->store(), stored, {});
    BatchStream rows =
        stream_source(source, {.columns = all_columns(stored.schema)}, base_->settings());
    write_files([&] { return rows.next(); }, files, base_->settings());
    for (AddFile& file : files.files()) {
      file.data_change = false;
      transaction.add(std::move(file));
    }
    advance(transaction.commit(operation(), [&](bool needed) { files.keep(needed); }));
  }

  void downgrade() {
    // It must be the very next version, since the property names it.
    Transaction transaction(base_->store(), base_, base_->settings(), {.max_retries = 0});
    transaction.read_everything();
    transaction.may_repeat_files();
    const TableDefinition& table = base_->definition();
    Metadata metadata = table.metadata;
    Properties request;
    if (feature_.binds_readers) {
      metadata.configuration[property::kProtectedBefore] = std::to_string(base_->version() + 1);
      request["delta.feature.checkpointProtection"] = "supported";
    }
    if (is("checkpointProtection")) metadata.configuration.erase(property::kProtectedBefore);
    transaction.set_definition(
        {required_protocol(without_feature(table.protocol, feature_.name), request, {}), metadata});
    if (is("clustering")) transaction.set_domain({kClusteringDomain, "{}", true});
    if (is("rowTracking")) forget_row_ids(transaction);
    if (is("deletionVectors")) bury_vector_files(transaction);
    advance(transaction.commit(operation()));
  }

  void forget_row_ids(Transaction& transaction) const {
    transaction.set_domain({kRowTrackingDomain, "{}", true});
    base_->for_each_file(true, [&](AddFile&& file) {
      file.data_change = false;
      file.base_row_id = file.default_row_commit_version = std::nullopt;
      transaction.add(std::move(file));
    });
  }

  /// A vacuum that does not know deletion vectors spares their files only if they have tombstones.
  void bury_vector_files(Transaction& transaction) const {
    std::set<std::string> paths;
    base_->for_each_tombstone([&](RemoveFile&& file) {
      if (const auto place = locate(file.deletion_vector)) paths.insert(place->path);
    });
    for (const std::string& path : paths) transaction.remove({.path = encode_path(path)}, false);
  }

  [[nodiscard]] Operation operation() const {
    return {kOperation, {{"featureName", std::string(feature_.name)}}};
  }

  void advance(const CommitOutcome& outcome) {
    base_ = Snapshot::load(base_->store(), base_->settings(), outcome.version);
  }

  SnapshotPtr base_;
  const Feature& feature_;
  const Feature& kind_;
};

void require_truncated(const Snapshot& snapshot, bool truncates_history) {
  if (truncates_history) clean_up_log(snapshot, kTruncationMillis);
  const auto first_free =
      property_number(snapshot.definition().properties(), property::kProtectedBefore);
  if (list_log(*snapshot.store()).front().version >= first_free) return;
  fail(ErrorCode::InvalidArgument,
       "The log still has protected versions, before {}. TRUNCATE HISTORY deletes them once they "
       "are two days old",
       first_free.value_or(0));
}

}  // namespace

int64_t drop_feature(const SnapshotPtr& base, std::string_view name, bool truncates_history) {
  const Protocol& protocol = base->definition().protocol;
  require_understood(protocol);
  const Feature* feature = find_feature(name);
  if (feature == nullptr || !supports(protocol, feature->name))
    fail(ErrorCode::InvalidArgument, "The table has no feature '{}'{}", name,
         suggestion(name, feature_names(protocol)));
  if (feature->name == "checkpointProtection") {
    require_truncated(*base, truncates_history);
  } else if (truncates_history) {
    fail(ErrorCode::InvalidArgument,
         "Only checkpointProtection is dropped with TRUNCATE HISTORY. Drop {} without it first",
         feature->name);
  }
  return FeatureDrop(base, *feature).run();
}

}  // namespace deltaic
