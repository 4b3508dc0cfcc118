#include "adbc/metadata.h"

#include <arrow-adbc/adbc.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/config.h>
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <map>
#include <string_view>
#include <vector>

#include "base/json_value.h"
#include "base/text.h"
#include "protocol/arrow_types.h"

namespace deltaic {
namespace {

using arrow::field;
using arrow::list;
using arrow::struct_;
using arrow::utf8;

BatchStream rows_from(const arrow::FieldVector& fields, const std::vector<std::string>& rows) {
  return unwrap(arrow::RecordBatch::FromStructArray(
      unwrap(arrow::json::ArrayFromJSONString(struct_(fields), '[' + join(rows) + ']'))));
}

arrow::FieldVector object_fields() {
  const auto& small = arrow::int16();
  const auto& whole = arrow::int32();
  const auto column =
      struct_({field("column_name", utf8(), false), field("ordinal_position", whole),
               field("remarks", utf8()), field("xdbc_data_type", small),
               field("xdbc_type_name", utf8()), field("xdbc_column_size", whole),
               field("xdbc_decimal_digits", small), field("xdbc_num_prec_radix", small),
               field("xdbc_nullable", small), field("xdbc_column_def", utf8()),
               field("xdbc_sql_data_type", small), field("xdbc_datetime_sub", small),
               field("xdbc_char_octet_length", whole), field("xdbc_is_nullable", utf8()),
               field("xdbc_scope_catalog", utf8()), field("xdbc_scope_schema", utf8()),
               field("xdbc_scope_table", utf8()), field("xdbc_is_autoincrement", arrow::boolean()),
               field("xdbc_is_generatedcolumn", arrow::boolean())});
  const auto usage =
      struct_({field("fk_catalog", utf8()), field("fk_db_schema", utf8()),
               field("fk_table", utf8(), false), field("fk_column_name", utf8(), false)});
  const auto constraint =
      struct_({field("constraint_name", utf8()), field("constraint_type", utf8(), false),
               field("constraint_column_names", list(utf8()), false),
               field("constraint_column_usage", list(usage))});
  const auto table =
      struct_({field("table_name", utf8(), false), field("table_type", utf8(), false),
               field("table_columns", list(column)), field("table_constraints", list(constraint))});
  const auto schema =
      struct_({field("db_schema_name", utf8()), field("db_schema_tables", list(table))});
  return {field("catalog_name", utf8()), field("catalog_db_schemas", list(schema))};
}

bool is_like(const std::string& name, const std::optional<std::string>& pattern) {
  std::string glob;
  for (const char c : fold_case(pattern.value_or("%"))) {
    if (c == '*' || c == '?' || c == '[') glob += '\\';
    glob += glob.ends_with('\\') ? c : c == '%' ? '*' : c == '_' ? '?' : c;
  }
  return fnmatch(glob.c_str(), fold_case(name).c_str(), 0) == 0;
}

class Describer {
 public:
  Describer(const Connection& connection, const ObjectFilter& filter)
      : connection_(connection), filter_(filter) {}

  /// A JSON object for each name at `level` within `parent`, which is SQL.
  [[nodiscard]] std::vector<std::string> objects(int level, const std::string& parent) const {
    constexpr std::array kStatements = {"SHOW CATALOGS", "SHOW SCHEMAS IN ", "SHOW TABLES IN "};
    const std::array patterns = {filter_.catalog, filter_.schema, filter_.table};
    std::vector<std::string> found;
    if (level == 2 && !filter_.has_tables) return found;
    const Batch names = connection_.sql(kStatements[level] + parent).next();
    for (int64_t row = 0; names && row < names->num_rows(); ++row) {
      const std::string name(bytes_at(*names->column(level == 2 ? 1 : 0), row));
      // A temporary view is in no schema.
      if (!is_like(name, patterns[level]) || bytes_at(*names->column(0), row).empty()) continue;
      const std::string full = (parent.empty() ? "" : parent + '.') + enclose(name, '`');
      const std::string inside =
          level + 1 == filter_.depth
              ? "null"
              : '[' + join(level == 2 ? columns(full) : objects(level + 1, full)) + ']';
      found.push_back(level == 2 ? fmt::format(R"([{}, "TABLE", {}, {}])", to_json_string(name),
                                               inside, inside == "null" ? inside : "[]")
                                 : fmt::format("[{}, {}]", to_json_string(name), inside));
    }
    return found;
  }

 private:
  [[nodiscard]] std::vector<std::string> columns(const std::string& name) const {
    std::vector<std::string> found;
    const Table table = connection_.table(name);
    for (size_t i = 0; i < table.schema().size(); ++i) {
      const Field& column = table.schema()[i];
      if (!is_like(column.name, filter_.column)) continue;
      found.push_back(
          to_json_object({{"column_name", to_json_string(column.name)},
                          {"ordinal_position", std::to_string(i + 1)},
                          {"xdbc_type_name", to_json_string(to_string(column.type))},
                          {"xdbc_nullable", column.nullable ? "1" : "0"},
                          {"xdbc_is_nullable", column.nullable ? R"("YES")" : R"("NO")"}}));
    }
    return found;
  }

  const Connection& connection_;
  const ObjectFilter& filter_;
};

}  // namespace

BatchStream describe_objects(const Connection& connection, const ObjectFilter& filter) {
  return rows_from(object_fields(), Describer(connection, filter).objects(0, ""));
}

BatchStream describe_table_types() {
  return rows_from({field("table_type", utf8(), false)}, {R"(["TABLE"])"});
}

BatchStream describe_driver(std::span<const uint32_t> codes) {
  const auto text = [](std::string_view value) {
    return fmt::format("[0, {}]", to_json_string(value));
  };
  // Each value is its place in the union below, and its content.
  const std::map<uint32_t, std::string> known = {
      {ADBC_INFO_VENDOR_NAME, text("Deltaic")},
      {ADBC_INFO_VENDOR_VERSION, text(version())},
      {ADBC_INFO_VENDOR_ARROW_VERSION, text(ARROW_VERSION_STRING)},
      {ADBC_INFO_VENDOR_SQL, "[1, true]"},
      {ADBC_INFO_VENDOR_SUBSTRAIT, "[1, false]"},
      {ADBC_INFO_DRIVER_NAME, text("Deltaic")},
      {ADBC_INFO_DRIVER_VERSION, text(version())},
      {ADBC_INFO_DRIVER_ARROW_VERSION, text(ARROW_VERSION_STRING)},
      {ADBC_INFO_DRIVER_ADBC_VERSION, fmt::format("[2, {}]", ADBC_VERSION_1_1_0)}};
  std::vector<std::string> rows;
  for (const auto& [code, value] : known) {
    if (codes.empty() || std::ranges::count(codes, code) > 0)
      rows.push_back(fmt::format("[{}, {}]", code, value));
  }
  const auto value = arrow::dense_union(
      {field("string_value", utf8()), field("bool_value", arrow::boolean()),
       field("int64_value", arrow::int64()), field("int32_bitmask", arrow::int32()),
       field("string_list", list(utf8())),
       field("int32_to_int32_list_map", arrow::map(arrow::int32(), list(arrow::int32())))});
  return rows_from({field("info_name", arrow::uint32(), false), field("info_value", value)}, rows);
}

}  // namespace deltaic
