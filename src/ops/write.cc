#include "ops/write.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <array>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"
#include "data/convert.h"
#include "data/table_source.h"
#include "data/table_writer.h"
#include "engine/parser.h"
#include "ops/change.h"
#include "ops/optimize.h"
#include "ops/overwrite.h"
#include "ops/row_rules.h"
#include "protocol/arrow_types.h"
#include "protocol/clustering.h"
#include "protocol/features.h"
#include "protocol/iceberg_compat.h"
#include "protocol/properties.h"
#include "protocol/schema_change.h"

namespace deltaic {
namespace {

/// Longer batches are converted in slices, so that a conversion copies little at a time.
constexpr int64_t kConvertedRows = 128 << 10;

constexpr std::array<std::string_view, 4> kModeNames = {"ErrorIfExists", "Append", "Overwrite",
                                                        "Ignore"};

/// Gives each batch the table's columns and types.
BatchIterator conformed(BatchStream& data, const Schema& incoming, const Schema& table,
                        RowRules& rules, bool truncate_timestamps) {
  std::vector<std::optional<size_t>> sources;
  for (const Field& field : table) {
    sources.push_back(find_field(incoming, field.name));
    if (sources.back()) require_settable(field);
  }
  return [&data, &table, &rules, sources, truncate_timestamps, batch = Batch(),
          done = int64_t{0}]() mutable -> Batch {
    while (!batch || done >= batch->num_rows()) {
      batch = data.next();
      done = 0;
      if (!batch) return nullptr;
      check(batch->Validate());
      if (!batch->schema()->Equals(*data.schema()))
        fail(ErrorCode::InvalidInput, "A batch does not have the schema of its stream");
    }
    check_interrupt();
    const Batch part = batch->Slice(std::exchange(done, done + kConvertedRows), kConvertedRows);
    arrow::ArrayVector columns(table.size());
    for (size_t i = 0; i < table.size(); ++i) {
      if (sources[i])
        columns[i] = convert(part->column(static_cast<int>(*sources[i])), table[i],
                             {.truncate_timestamps = truncate_timestamps});
    }
    return rules.apply(std::move(columns), part->num_rows());
  };
}

/// Deletes the rows that `written` replaces.
std::unique_ptr<RowChange> replace_rows(const SnapshotPtr& base, Transaction& transaction,
                                        const ChangeRequest& deletion, const FileSet& written,
                                        const WriteOptions& options) {
  auto change = std::make_unique<RowChange>(base, transaction, deletion, options, true);
  if (change->writes_feed()) {
    const TableSource source(base->store(), written.table(), written.files());
    BatchStream rows =
        stream_source(source, {.columns = all_columns(source.schema())}, base->settings());
    while (const Batch batch = rows.next()) change->writer().add_to_feed("insert", *batch);
  }
  change->finish();
  return change;
}

Operation describe(const WriteIntent& intent, const WriteOptions& options,
                   const TableDefinition& table, const WriteResult& result, int64_t bytes) {
  Operation operation{intent.operation,
                      {{"mode", std::string(kModeNames[static_cast<size_t>(options.mode)])},
                       {"partitionBy", to_json_list(table.metadata.partition_columns)}},
                      {{"numFiles", result.files_added},
                       {"numOutputRows", result.rows_written},
                       {"numOutputBytes", bytes}}};
  if (options.replace_where) operation.parameters["predicate"] = *options.replace_where;
  if (options.mode == SaveMode::Overwrite)
    operation.metrics["numRemovedFiles"] = result.files_removed;
  return operation;
}

WriteResult write_rows(const std::shared_ptr<Store>& store, const SnapshotPtr& base,
                       BatchStream& data, const WriteOptions& options, const Settings& settings,
                       const WriteIntent& intent) {
  Transaction transaction(store, base, settings, options.commit);
  if (transaction.is_replay()) return {.version = base->version()};
  const Schema incoming = schema_from_arrow(*data.schema());
  require_distinct_names(incoming);
  const auto changed = new_definition(base, incoming, options, intent);
  if (changed) transaction.set_definition(*changed);
  const TableDefinition table = transaction.definition();
  RowRules rules(table, settings);
  if (changed) rules.validate();
  const bool is_new = !base || intent.replaces_table;
  if (is_new && (!intent.cluster_by.empty() || supports(table.protocol, "clustering")))
    transaction.set_domain(clustering_domain(table, intent.cluster_by));
  if (intent.reads_table) transaction.read_everything();
  require_convertible(incoming, table.schema);
  // A writer that must create the table loses to any other that does.
  if (options.mode == SaveMode::Error || options.mode == SaveMode::Ignore)
    transaction.read_rows({});

  FileSet files(store, table, options);
  std::optional<Expr> condition;
  if (options.replace_where) {
    condition = intent.condition ? intent.condition
                                 : parse_expression(*options.replace_where, options.dialect);
    // With no file yet, this finds mistakes in the condition before any work is done.
    require_all_match(store, files, *condition, options, settings);
  }
  if (options.mode == SaveMode::Overwrite && !condition && !options.dynamic_partition_overwrite)
    overwrite_everything(base, transaction);
  write_conformed(data, rules, files, options.truncate_timestamps, settings);
  rules.record(transaction);
  WriteResult result{.rows_written = files.rows()};
  ChangeRequest deletion;
  std::unique_ptr<RowChange> replaced;
  if (condition) {
    require_all_match(store, files, *condition, options, settings);
    deletion = {.operation = "DELETE",
                .condition = condition,
                .condition_text = options.replace_where.value_or(""),
                .clauses = {{.action = MergeClause::Action::Delete}},
                .target_alias = kTargetName};
    if (!base) transaction.read_everything();
    if (base) replaced = replace_rows(base, transaction, deletion, files, options);
  } else if (options.dynamic_partition_overwrite) {
    overwrite_partitions(base, files.files(), transaction);
  }

  int64_t bytes = 0;
  for (AddFile& file : files.files()) {
    bytes += file.size;
    ++result.files_added;
    transaction.add(std::move(file));
  }
  result.files_removed = transaction.removed_count();
  const auto operation = describe(intent, options, table, result, bytes);
  const CommitOutcome outcome = transaction.commit(operation, [&](bool needed) {
    files.keep(needed);
    if (replaced) replaced->writer().keep_files(needed);
  });
  if (outcome.committed) compact_if_due(store, table, files.files(), settings);
  if (!outcome.committed) result = {};
  result.version = outcome.version;
  result.committed = outcome.committed;
  return result;
}

}  // namespace

std::optional<TableDefinition> new_definition(const SnapshotPtr& base, const Schema& incoming,
                                              const WriteOptions& options,
                                              const WriteIntent& intent) {
  if (!base || intent.replaces_table) {
    WriteOptions creation = options;
    if (!intent.cluster_by.empty()) creation.properties[kClusteringRequest] = "supported";
    return define_new_table(base, intent.schema.value_or(incoming), creation,
                            intent.protocol.value_or(Protocol()));
  }
  const TableDefinition& current = base->definition();
  Metadata metadata = current.metadata;
  const bool repartitions =
      options.partition_by &&
      !std::ranges::equal(*options.partition_by, metadata.partition_columns, equals_ignoring_case);
  if (repartitions && options.schema_mode != SchemaMode::Overwrite) {
    fail(ErrorCode::InvalidArgument,
         "The table is partitioned by [{}], not [{}]. To change that, overwrite its rows and its "
         "schema",
         join(metadata.partition_columns), join(*options.partition_by));
  }
  if (repartitions) metadata.partition_columns = *options.partition_by;
  if (options.schema_mode == SchemaMode::Keep) {
    Schema required = current.schema;
    std::erase_if(required, [&](const Field& field) {
      return (intent.fills_missing || is_computed(field) || has_default(field)) &&
             !find_field(incoming, field.name);
    });
    require_same_fields(required, incoming);
    return std::nullopt;
  }
  Schema schema = options.schema_mode == SchemaMode::Merge
                      ? widen_schema(current, merge_schemas(current.schema, incoming), incoming)
                      : incoming;
  if (schema == current.schema && !repartitions) return std::nullopt;
  return define_table(current.protocol, std::move(metadata), std::move(schema));
}

void write_conformed(BatchStream& data, RowRules& rules, FileSet& files, bool truncate_timestamps,
                     const Settings& settings) {
  const Schema incoming = schema_from_arrow(*data.schema());
  write_files(conformed(data, incoming, files.table().schema, rules, truncate_timestamps), files,
              settings);
}

void check_options(const WriteOptions& options) {
  const bool partial = options.replace_where || options.dynamic_partition_overwrite;
  if (partial && options.mode != SaveMode::Overwrite) {
    fail(ErrorCode::InvalidArgument, "Replacing some rows or partitions needs the mode overwrite");
  }
  if (options.replace_where && options.dynamic_partition_overwrite) {
    fail(ErrorCode::InvalidArgument, "An overwrite takes a condition or is dynamic, not both");
  }
  if (options.schema_mode == SchemaMode::Overwrite &&
      (partial || options.mode == SaveMode::Append)) {
    fail(ErrorCode::InvalidArgument,
         "The schema can be overwritten only together with all the rows");
  }
}

SaveMode parse_save_mode(std::string_view name) {
  if (equals_ignoring_case(name, "error")) return SaveMode::Error;
  for (size_t mode = 0; mode < kModeNames.size(); ++mode) {
    if (equals_ignoring_case(name, kModeNames[mode])) return static_cast<SaveMode>(mode);
  }
  fail(ErrorCode::InvalidArgument,
       "'{}' is not one of the modes error, append, overwrite and ignore", name);
}

WriteResult write(const std::shared_ptr<Store>& store, const SnapshotPtr& base, BatchStream data,
                  const WriteOptions& options, const Settings& settings,
                  const WriteIntent& intent) {
  check_options(options);
  const bool only_creates = options.mode == SaveMode::Error || options.mode == SaveMode::Ignore;
  SnapshotPtr existing = base;
  if (!existing || !only_creates) {
    try {
      return write_rows(store, base, data, options, settings, intent);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::Conflict || !only_creates) throw;
      existing = Snapshot::load(store, settings);
    }
  }
  if (options.mode == SaveMode::Ignore) return {.version = existing->version()};
  fail(ErrorCode::TableExists,
       "A table already exists at {}. Choose the mode append, overwrite or ignore",
       store->locate());
}

TableDefinition define_new_table(const SnapshotPtr& base, const Schema& schema,
                                 const WriteOptions& options, const Protocol& least) {
  Metadata metadata{.id = base ? base->definition().metadata.id : new_uuid(),
                    .name = options.name,
                    .description = options.description,
                    .partition_columns = options.partition_by.value_or(std::vector<std::string>()),
                    .configuration = validated_properties(options.properties),
                    .created_time = now_millis()};
  Properties& properties = metadata.configuration;
  // Column ids and in-commit timestamps go on from the table that is replaced.
  for (const char* key : {property::kColumnMapping, property::kMaxColumnId,
                          property::kInCommitTimestamps, property::kInCommitTimestampsSince,
                          property::kInCommitTimestampsVersion, property::kProtectedBefore}) {
    if (base && base->definition().properties().contains(key))
      properties.try_emplace(key, base->definition().properties().at(key));
  }
  if ((options.map_awkward_names && needs_column_mapping(schema)) ||
      iceberg_compat_version(properties) > 0)
    properties.try_emplace(property::kColumnMapping, "name");
  return define_table(base ? base->definition().protocol : least, std::move(metadata), schema);
}

BatchStream no_rows(const Schema& schema) {
  return {to_arrow(schema, Layout::Offsets), [] { return Batch(); }};
}

}  // namespace deltaic
