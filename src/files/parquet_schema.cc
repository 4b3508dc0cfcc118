#include "files/parquet_schema.h"

#include "base/fail.h"
#include "files/text_values.h"
#include "protocol/schema_change.h"
#include "protocol/type_widening.h"

namespace deltaic {

void widen_schema(Schema& all, const Schema& more, std::string_view file) {
  all = merge_schemas(std::move(all), more);
  for (const Field& field : more) {
    DataType& type = all[require_field(all, field.name)].type;
    if (!is_scalar(type.id) && type.id == field.type.id) {
      widen_schema(type.children, field.type.children, file);
    } else if (is_widening(type, field.type)) {
      type = field.type;
    } else if (type != field.type && !is_widening(field.type, type)) {
      fail(ErrorCode::SchemaMismatch, "Column '{}' is {} in {}, but {} in an earlier file",
           field.name, to_string(field.type), file, to_string(type));
    }
  }
}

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
      guess.settle(false, false);
      // Only the log's own spellings are understood as partition values.
      if (value && !parse_value(*value, guess.type())) guess.add("text", false);
      schema[column].type = guess.type();
    }
  }
  return names;
}

}  // namespace deltaic
