#include "ops/write.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <array>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"
#include "data/convert.h"
#include "data/table_writer.h"
#include "engine/parser.h"
#include "ops/overwrite.h"
#include "protocol/properties.h"
#include "protocol/schema_change.h"

namespace deltaic {
namespace {

/// Longer batches are converted in slices, so that a conversion copies little at a time.
constexpr int64_t kConvertedRows = 128 << 10;

constexpr std::array<std::string_view, 4> kModeNames = {"ErrorIfExists", "Append", "Overwrite",
                                                        "Ignore"};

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

/// The definition that the table needs for this write, unless it has it already.
std::optional<TableDefinition> new_definition(const SnapshotPtr& base, const Schema& incoming,
                                              const WriteOptions& options) {
  if (!base) {
    Metadata metadata{
        .id = new_uuid(),
        .name = options.name,
        .description = options.description,
        .partition_columns = options.partition_by.value_or(std::vector<std::string>()),
        .configuration = validated_properties(options.properties),
        .created_time = now_millis()};
    return define_table({}, std::move(metadata), incoming);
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
    require_same_fields(current.schema, incoming);
    return std::nullopt;
  }
  Schema schema =
      options.schema_mode == SchemaMode::Merge ? merge_schemas(current.schema, incoming) : incoming;
  if (schema == current.schema && !repartitions) return std::nullopt;
  return define_table(current.protocol, std::move(metadata), std::move(schema));
}

/// Gives each batch the table's columns and types.
BatchIterator conformed(BatchStream& data, const Schema& incoming, const Schema& table,
                        bool truncate_timestamps) {
  std::vector<std::optional<size_t>> sources;
  for (const Field& field : table) sources.push_back(find_field(incoming, field.name));
  return [&data, &table, sources, truncate_timestamps, batch = Batch(),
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
    arrow::ArrayVector columns;
    arrow::FieldVector fields;
    for (size_t i = 0; i < table.size(); ++i) {
      const ArrayPtr source = sources[i] ? part->column(static_cast<int>(*sources[i]))
                                         : std::make_shared<arrow::NullArray>(part->num_rows());
      columns.push_back(convert(source, table[i], {.truncate_timestamps = truncate_timestamps}));
      fields.push_back(arrow::field(table[i].name, columns.back()->type()));
    }
    return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), part->num_rows(),
                                    std::move(columns));
  };
}

Operation describe(const WriteOptions& options, const TableDefinition& table,
                   const WriteResult& result, int64_t bytes) {
  std::string partition_by;
  JsonWriter list(partition_by);
  list.begin_array();
  for (const std::string& name : table.metadata.partition_columns) list.string(name);
  list.end_array();
  Operation operation{"WRITE",
                      {{"mode", std::string(kModeNames[static_cast<size_t>(options.mode)])},
                       {"partitionBy", partition_by}},
                      {{"numFiles", result.files_added},
                       {"numOutputRows", result.rows_written},
                       {"numOutputBytes", bytes}}};
  if (options.replace_where) operation.parameters["predicate"] = *options.replace_where;
  if (options.mode == SaveMode::Overwrite)
    operation.metrics["numRemovedFiles"] = result.files_removed;
  return operation;
}

WriteResult write_rows(const std::shared_ptr<Store>& store, const SnapshotPtr& base,
                       BatchStream& data, const WriteOptions& options, const Settings& settings) {
  Transaction transaction(store, base, settings, options.commit);
  if (transaction.is_replay()) return {.version = base->version()};
  const Schema incoming = schema_from_arrow(*data.schema());
  require_distinct_names(incoming);
  if (auto definition = new_definition(base, incoming, options))
    transaction.set_definition(*std::move(definition));
  const TableDefinition table = transaction.definition();
  require_convertible(incoming, table.schema);
  // A writer that must create the table loses to any other that does.
  if (options.mode == SaveMode::Error || options.mode == SaveMode::Ignore)
    transaction.read_rows({});

  FileSet files(store, table, options);
  std::optional<Expr> condition;
  if (options.replace_where) {
    condition = parse_expression(*options.replace_where, options.dialect);
    // With no file yet, this finds mistakes in the condition before any work is done.
    require_all_match(store, files, *condition, options, settings);
  }
  if (options.mode == SaveMode::Overwrite && !condition && !options.dynamic_partition_overwrite)
    overwrite_everything(base, transaction);
  write_files(conformed(data, incoming, table.schema, options.truncate_timestamps), files,
              settings);
  WriteResult result{.rows_written = files.rows()};
  if (condition) {
    require_all_match(store, files, *condition, options, settings);
    overwrite_where(base, *condition, options.dialect, files, transaction);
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
  const auto operation = describe(options, table, result, bytes);
  const CommitOutcome outcome =
      transaction.commit(operation, [&](bool needed) { files.keep(needed); });
  if (!outcome.committed) result = {};
  result.version = outcome.version;
  result.committed = outcome.committed;
  return result;
}

}  // namespace

SaveMode parse_save_mode(std::string_view name) {
  if (equals_ignoring_case(name, "error")) return SaveMode::Error;
  for (size_t mode = 0; mode < kModeNames.size(); ++mode) {
    if (equals_ignoring_case(name, kModeNames[mode])) return static_cast<SaveMode>(mode);
  }
  fail(ErrorCode::InvalidArgument,
       "'{}' is not one of the modes error, append, overwrite and ignore", name);
}

WriteResult write(const std::shared_ptr<Store>& store, const SnapshotPtr& base, BatchStream data,
                  const WriteOptions& options, const Settings& settings) {
  check_options(options);
  const bool only_creates = options.mode == SaveMode::Error || options.mode == SaveMode::Ignore;
  SnapshotPtr existing = base;
  if (!existing || !only_creates) {
    try {
      return write_rows(store, base, data, options, settings);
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

}  // namespace deltaic
