#include "base/fail.h"
#include "data/table_source.h"
#include "files/sources.h"
#include "files/text_values.h"
#include "format/file_reader.h"
#include "protocol/paths.h"
#include "protocol/schema_change.h"
#include "protocol/type_widening.h"

namespace deltaic {
namespace {

/// Makes `all` wide enough for the columns of one more file.
void widen(Schema& all, const Schema& more, const InputFile& file) {
  all = merge_schemas(std::move(all), more);
  for (const Field& field : more) {
    DataType& type = all[require_field(all, field.name)].type;
    if (!is_scalar(type.id) && type.id == field.type.id) {
      widen(type.children, field.type.children, file);
    } else if (is_widening(type, field.type)) {
      type = field.type;
    } else if (type != field.type && !is_widening(field.type, type)) {
      fail(ErrorCode::SchemaMismatch, "Column '{}' is {} in {}, but {} in an earlier file",
           field.name, to_string(field.type), file.name, to_string(type));
    }
  }
}

/// Adds the columns that only the folders' names hold, and returns their names.
std::vector<std::string> add_partition_columns(Schema& schema, const std::vector<AddFile>& files) {
  const Schema stored = schema;
  std::vector<TypeGuess> guesses;
  std::vector<std::string> names;
  for (const AddFile& file : files) {
    for (const auto& [name, value] : file.partition_values) {
      if (find_field(stored, name)) continue;
      if (!find_field(schema, name)) {
        schema.push_back({name, {TypeId::String}});
        names.push_back(name);
        guesses.emplace_back();
      }
      const size_t column = require_field(schema, name);
      TypeGuess& guess = guesses[column - stored.size()];
      guess.add(value && is_null_marker(*value) ? "text" : value.value_or(""), false);
      // Only the log's own spellings are understood as partition values.
      if (value && !parse_value(*value, guess.type())) guess.add("text", false);
      schema[column].type = guess.type();
    }
  }
  return names;
}

}  // namespace

SourcePtr open_parquet(const std::vector<InputFile>& files, const FileOptions& options,
                       const Settings& settings) {
  const auto store = open_store("/");
  std::vector<Schema> schemas(files.size());
  ThreadPool::with(settings.threads).for_each(files.size(), [&](size_t i) {
    check_interrupt();
    schemas[i] = ParquetFile(*store, files[i].path).schema();
    require_distinct_names(schemas[i]);
  });
  Schema schema;
  std::vector<AddFile> adds;
  for (size_t i = 0; i < files.size(); ++i) {
    if (files[i].copy)
      fail(ErrorCode::InvalidInput, "Parquet cannot be read from {}. Save it to a file",
           files[i].name);
    widen(schema, schemas[i], files[i]);
    adds.push_back(
        {encode_path(files[i].path), parse_partition_folders(files[i].relative), files[i].size});
  }
  Metadata metadata{.partition_columns = add_partition_columns(schema, adds)};
  metadata.schema_json = schema_to_json(schema);
  return std::make_shared<TableSource>(store, TableDefinition({}, metadata), std::move(adds),
                                       options.truncate_timestamps);
}

}  // namespace deltaic
