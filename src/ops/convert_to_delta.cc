#include "ops/convert_to_delta.h"

#include <arrow/type.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "files/parquet_schema.h"
#include "format/footer_statistics.h"
#include "log/transaction.h"
#include "ops/write.h"
#include "protocol/paths.h"
#include "protocol/schema_change.h"

namespace deltaic {
namespace {

std::vector<AddFile> find_files(const Store& store, const ConvertOptions& options) {
  const auto is_visible = [](const std::string& path) { return !is_hidden_path(path); };
  std::vector<AddFile> files;
  store.walk("", is_visible, [&](const std::string& path, FileInfo info) {
    // A link's own size is not its file's.
    if (is_visible(path) && !store.is_remote()) info = store.stat(path).value_or(FileInfo());
    if (!is_visible(path) || info.size == 0) return;
    std::string named = path;
    if (const auto parts = split(path, '/'); options.bare_folders && options.partitions &&
                                             parts.size() == options.partitions->size() + 1) {
      named.clear();
      for (size_t i = 0; i + 1 < parts.size(); ++i)
        named += fmt::format("{}={}/", (*options.partitions)[i].name, parts[i]);
    }
    files.push_back(
        {encode_path(path), parse_partition_folders(named), info.size, info.modified_millis});
  });
  if (files.empty())
    fail(ErrorCode::InvalidInput, "There are no Parquet files in {}", store.locate());
  return files;
}

/// Other engines cannot read such a column in place, and Deltaic would drop digits.
void refuse_nanoseconds(const arrow::FieldVector& fields, std::string_view file) {
  for (const auto& field : fields) {
    refuse_nanoseconds(field->type()->fields(), file);
    const auto* timestamp = dynamic_cast<const arrow::TimestampType*>(field->type().get());
    if (timestamp == nullptr || timestamp->unit() != arrow::TimeUnit::NANO) continue;
    fail(ErrorCode::SchemaMismatch,
         "Column '{}' of {} is in nanoseconds, which Delta cannot hold in place. Import the files "
         "instead",
         field->name(), file);
  }
}

std::vector<std::string> add_partitions(Schema& schema, const std::vector<AddFile>& files,
                                        const std::optional<Schema>& declared) {
  if (!declared) {
    add_partition_columns(schema, files);
    std::vector<std::string> names;
    for (const auto& [name, value] : files[0].partition_values) names.push_back(name);
    return names;
  }
  for (const Field& field : *declared) {
    const auto stored = find_field(schema, field.name);
    (stored ? schema[*stored] : schema.emplace_back()) = field;
  }
  return field_names(*declared);
}

/// Spells the values that the folders name as the log does.
void settle_partition(AddFile& file, const TableDefinition& table) {
  const auto& names = table.metadata.partition_columns;
  if (!std::ranges::equal(file.partition_values, names, equals_ignoring_case,
                          &NullableMap::value_type::first)) {
    fail(ErrorCode::InvalidInput, "The folders of {} do not name the partition columns [{}]",
         decode_path(file.path), join(names));
  }
  file.partition_values = table.partition_of(file);
}

}  // namespace

WriteResult convert_to_delta(const std::shared_ptr<Store>& store, const ConvertOptions& options,
                             const Settings& settings) {
  if (const SnapshotPtr existing = Snapshot::try_load(store, settings)) {
    if (options.table.mode == SaveMode::Ignore) return {.version = existing->version()};
    fail(ErrorCode::TableExists, "{} is a Delta table already", store->locate());
  }
  std::vector<AddFile> files = find_files(*store, options);
  std::vector<Schema> schemas(files.size());
  std::atomic<int64_t> rows = 0;
  const auto table_with = [&](Schema schema) {
    WriteOptions table = options.table;
    table.map_awkward_names = false;
    table.partition_by = add_partitions(schema, files, options.partitions);
    return define_new_table(nullptr, schema, table);
  };
  const auto schema_of = [&](const ParquetFile& file, size_t i) {
    refuse_nanoseconds(file.fields(), store->locate(decode_path(files[i].path)));
    return all_nullable(file.schema());
  };
  const auto read_footers = [&](const TableDefinition& table) {
    const std::vector<ColumnPath> indexed = indexed_columns(table);
    rows = 0;
    ThreadPool::with(settings.threads).for_each(files.size(), [&](size_t i) {
      check_interrupt();
      const ParquetFile file(*store, decode_path(files[i].path), files[i].size);
      schemas[i] = schema_of(file, i);
      rows += file.metadata().num_rows();
      if (options.collect_statistics)
        file.guard([&] { files[i].stats = statistics_from_footer(file, table, indexed); });
    });
  };

  // Most folders have one schema, and then each footer is read once.
  const Schema first = schema_of(ParquetFile(*store, decode_path(files[0].path)), 0);
  TableDefinition table = table_with(first);
  if (table.mapping != ColumnMapping::None)
    fail(ErrorCode::InvalidArgument, "Turn column mapping on after the conversion");
  read_footers(table);
  Schema schema = first;
  for (size_t i = 0; i < files.size(); ++i) {
    if (schemas[i] != first) widen_schema(schema, schemas[i], decode_path(files[i].path));
  }
  if (schema != first) read_footers(table = table_with(schema));

  Transaction transaction(store, nullptr, settings, options.table.commit);
  transaction.set_definition(table);
  transaction.read_everything();
  for (AddFile& file : files) {
    settle_partition(file, table);
    transaction.add(std::move(file));
  }
  transaction.commit({"CONVERT",
                      {{"numFiles", std::to_string(files.size())}, {"sourceFormat", "parquet"}},
                      {{"numConvertedFiles", std::ssize(files)}}});
  return {.committed = true, .rows_written = rows, .files_added = std::ssize(files)};
}

}  // namespace deltaic
