#include "protocol/schema.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/fail.h"
#include "base/json.h"
#include "base/json_parser.h"
#include "base/limits.h"
#include "base/number.h"

namespace deltaic {
namespace {

struct TypeName {
  TypeId id;
  std::string_view in_log;
  std::string_view in_sql;
};

constexpr auto kTypeNames = std::to_array<TypeName>({
    {TypeId::Void, "void", "void"},
    {TypeId::Boolean, "boolean", "boolean"},
    {TypeId::Byte, "byte", "tinyint"},
    {TypeId::Short, "short", "smallint"},
    {TypeId::Integer, "integer", "int"},
    {TypeId::Long, "long", "bigint"},
    {TypeId::Float, "float", "float"},
    {TypeId::Double, "double", "double"},
    {TypeId::String, "string", "string"},
    {TypeId::Binary, "binary", "binary"},
    {TypeId::Date, "date", "date"},
    {TypeId::Timestamp, "timestamp", "timestamp"},
    {TypeId::TimestampNtz, "timestamp_ntz", "timestamp_ntz"},
    {TypeId::Variant, "variant", "variant"},
});

DataType read_type(json::value value, int depth, size_t& columns);

/// The parser does not look into what it skips. Numbers pass as they are, whatever their size.
void require_well_formed(json::value value, int depth) {
  if (depth > kDeepestSchema)
    fail(ErrorCode::Unsupported, "A column's metadata nests more than {} levels deep",
         kDeepestSchema);
  const json::json_type type = value.type();
  if (type == json::json_type::object) {
    for (auto member : value.get_object()) {
      member.unescaped_key().value();
      require_well_formed(member.value(), depth + 1);
    }
  } else if (type == json::json_type::array) {
    for (auto item : value.get_array()) require_well_formed(item.value(), depth + 1);
  } else if (type == json::json_type::string) {
    value.get_string().value();
  } else if (const char first = value.raw_json_token()[0];
             !is_letter(first) && !is_digit(first) && first != '-') {
    fail(ErrorCode::Corrupt, "A column's metadata is not JSON");
  }
}

/// Its values are written again as they came, so a malformed one would spoil the next schema.
JsonMembers read_metadata(std::string_view text) {
  if (text == "{}" || !text.starts_with('{')) return {};
  JsonParser parser;
  json::document document = parser.parse(text);
  require_well_formed(document, 0);
  return parse_json_object(text).value_or(JsonMembers());
}

Field read_field(json::object object, int depth, size_t& columns) {
  if (++columns > kMostColumns)
    fail(ErrorCode::Unsupported, "The schema has more than {} columns and fields", kMostColumns);
  Field field;
  for (auto member : object) {
    const std::string_view key = member.unescaped_key();
    if (key == "name") field.name = member.value().get_string().value();
    if (key == "type") field.type = read_type(member.value(), depth, columns);
    if (key == "nullable") field.nullable = member.value().get_bool();
    if (key == "metadata") field.metadata = read_metadata(json_text(member.value()));
  }
  return field;
}

DataType read_type(json::value value, int depth, size_t& columns) {
  if (depth++ > kDeepestSchema) {
    fail(ErrorCode::Unsupported, "The schema nests more than {} levels deep", kDeepestSchema);
  }
  if (value.type() == json::json_type::string) {
    const std::string_view name = value.get_string();
    if (auto type = primitive_type(name)) return *std::move(type);
    fail(ErrorCode::Unsupported, "The schema has the type '{}', which is not supported", name);
  }
  std::string kind;
  Schema fields;
  DataType key_type;
  DataType item_type;
  bool item_nullable = true;
  for (auto member : value.get_object()) {
    const std::string_view key = member.unescaped_key();
    if (key == "type") {
      kind = member.value().get_string().value();
    } else if (key == "fields") {
      for (auto field : member.value().get_array())
        fields.push_back(read_field(field, depth, columns));
    } else if (key == "keyType") {
      key_type = read_type(member.value(), depth, columns);
    } else if (key == "elementType" || key == "valueType" || key == "sqlType") {
      item_type = read_type(member.value(), depth, columns);
    } else if (key == "containsNull" || key == "valueContainsNull") {
      item_nullable = member.value().get_bool();
    }
  }
  if (kind == "struct") return struct_type(std::move(fields));
  if (kind == "array") return array_type(std::move(item_type), item_nullable);
  if (kind == "map") return map_type(std::move(key_type), std::move(item_type), item_nullable);
  if (kind == "udt") return item_type;
  fail(ErrorCode::Unsupported, "The schema has the type '{}', which is not supported", kind);
}

void write_type(JsonWriter& out, const DataType& type);

void write_struct(JsonWriter& out, const Schema& fields) {
  out.begin_object().key("type").string("struct").key("fields").begin_array();
  for (const Field& field : fields) {
    write_type(out.begin_object().key("name").string(field.name).key("type"), field.type);
    out.key("nullable").boolean(field.nullable);
    out.key("metadata").raw(to_json_object(field.metadata)).end_object();
  }
  out.end_array().end_object();
}

void write_type(JsonWriter& out, const DataType& type) {
  const Schema& children = type.children;
  switch (type.id) {
    case TypeId::Struct:
      write_struct(out, children);
      break;
    case TypeId::Array:
      write_type(out.begin_object().key("type").string("array").key("elementType"),
                 children[0].type);
      out.key("containsNull").boolean(children[0].nullable).end_object();
      break;
    case TypeId::Map:
      write_type(out.begin_object().key("type").string("map").key("keyType"), children[0].type);
      write_type(out.key("valueType"), children[1].type);
      out.key("valueContainsNull").boolean(children[1].nullable).end_object();
      break;
    case TypeId::Decimal:
      out.string(to_string(type));
      break;
    default:
      out.string(std::ranges::find(kTypeNames, type.id, &TypeName::id)->in_log);
  }
}

}  // namespace

bool DataType::operator==(const DataType& other) const = default;

DataType decimal_type(int precision, int scale) {
  if (precision < 1 || precision > kMaxDecimalDigits || scale < 0 || scale > precision) {
    fail(ErrorCode::Unsupported,
         "decimal({},{}) is not a Delta type: the precision is 1 to 38, the scale 0 to the "
         "precision",
         precision, scale);
  }
  return {TypeId::Decimal, precision, scale};
}

DataType array_type(DataType element, bool contains_null) {
  return {.id = TypeId::Array, .children = {{"element", std::move(element), contains_null}}};
}

DataType map_type(DataType key, DataType value, bool value_contains_null) {
  return {.id = TypeId::Map,
          .children = {{"key", std::move(key), false},
                       {"value", std::move(value), value_contains_null}}};
}

DataType struct_type(Schema fields) {
  return {.id = TypeId::Struct, .children = std::move(fields)};
}

std::optional<DataType> primitive_type(std::string_view name) {
  const auto* known = std::ranges::find(kTypeNames, name, &TypeName::in_log);
  if (known != kTypeNames.end()) return DataType{known->id};
  if (name == "null") return DataType{TypeId::Void};
  if (name == "decimal") return decimal_type(10, 0);
  if (!name.ends_with(')')) return std::nullopt;
  if (name.starts_with("char(") || name.starts_with("varchar(")) return DataType{TypeId::String};
  constexpr std::string_view kDecimal = "decimal(";
  if (!name.starts_with(kDecimal)) return std::nullopt;
  const auto parts = split(name.substr(kDecimal.size(), name.size() - kDecimal.size() - 1), ',');
  const auto precision = parse_number<int>(trim(parts.front()));
  const auto scale = parse_number<int>(trim(parts.back()));
  if (parts.size() != 2 || !precision || !scale) return std::nullopt;
  return decimal_type(*precision, *scale);
}

Schema schema_from_json(std::string_view json) try {
  JsonParser parser;
  json::document document = parser.parse(json);
  size_t columns = 0;
  DataType type = read_type(document, 0, columns);
  if (type.id != TypeId::Struct) fail(ErrorCode::Corrupt, "The schema is not a struct");
  return std::move(type.children);
} catch (const simdjson::simdjson_error& error) {
  fail(ErrorCode::Corrupt, "The schema is not valid: {}", error.what());
}

std::string schema_to_json(const Schema& schema) {
  std::string json;
  JsonWriter writer(json);
  write_struct(writer, schema);
  return json;
}

std::string to_string(const DataType& type) {
  std::vector<std::string> parts;
  for (const Field& child : type.children) {
    parts.push_back((type.id == TypeId::Struct ? child.name + ":" : "") + to_string(child.type));
  }
  switch (type.id) {
    case TypeId::Struct:
      return fmt::format("struct<{}>", join(parts, ","));
    case TypeId::Array:
      return fmt::format("array<{}>", parts[0]);
    case TypeId::Map:
      return fmt::format("map<{}>", join(parts, ","));
    case TypeId::Decimal:
      return fmt::format("decimal({},{})", type.precision, type.scale);
    default:
      return std::string(std::ranges::find(kTypeNames, type.id, &TypeName::id)->in_sql);
  }
}

std::optional<size_t> find_field(const Schema& schema, std::string_view name) {
  auto found = std::ranges::find(schema, name, &Field::name);
  if (found == schema.end()) {
    found = std::ranges::find_if(
        schema, [&](const Field& field) { return equals_ignoring_case(field.name, name); });
  }
  if (found == schema.end()) return std::nullopt;
  return found - schema.begin();
}

size_t require_field(const Schema& schema, std::string_view name) {
  if (const auto index = find_field(schema, name)) return *index;
  const auto names = field_names(schema);
  fail(ErrorCode::InvalidArgument, "There is no column '{}' among {}{}", name, join(names),
       suggestion(name, names));
}

std::vector<std::string> field_names(const Schema& schema) {
  std::vector<std::string> names(schema.size());
  std::ranges::transform(schema, names.begin(), &Field::name);
  return names;
}

Schema select_fields(const Schema& schema, std::span<const size_t> columns) {
  Schema selected;
  for (const size_t column : columns) selected.push_back(schema[column]);
  return selected;
}

std::vector<size_t> all_columns(const Schema& schema) {
  std::vector<size_t> columns(schema.size());
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

const Field& field_at(const Schema& schema, const ColumnPath& path) {
  const Field* field = &schema[path.front()];
  for (const size_t child : std::span(path).subspan(1)) field = &field->type.children[child];
  return *field;
}

bool any_field(const Schema& schema, const std::function<bool(const Field&)>& test) {
  return std::ranges::any_of(schema, [&](const Field& field) {
    return test(field) || any_field(field.type.children, test);
  });
}

std::string physical_name(const Field& field, ColumnMapping mapping) {
  if (mapping == ColumnMapping::None) return field.name;
  return member_text(field.metadata, kPhysicalNameKey).value_or(field.name);
}

std::optional<int32_t> column_id(const Field& field) {
  return parse_number<int32_t>(member_text(field.metadata, kColumnIdKey).value_or(""));
}

Schema physical_schema(Schema schema, ColumnMapping mapping) {
  for (Field& field : schema) {
    field.name = physical_name(field, mapping);
    if (mapping == ColumnMapping::None) field.metadata.erase(kColumnIdKey);
    field.type.children = physical_schema(std::move(field.type.children), mapping);
  }
  return schema;
}

std::vector<std::string> names_at(const Schema& schema, const ColumnPath& path) {
  std::vector<std::string> names;
  for (const Schema* level = &schema; const size_t index : path) {
    names.push_back((*level)[index].name);
    level = &(*level)[index].type.children;
  }
  return names;
}

ColumnPath require_path(const Schema& schema, std::span<const std::string> names) {
  ColumnPath path;
  for (const std::string& name : names) {
    path.push_back(
        require_field(path.empty() ? schema : field_at(schema, path).type.children, name));
  }
  return path;
}

DataType variant_storage() {
  return struct_type({{"metadata", {TypeId::Binary}, false}, {"value", {TypeId::Binary}, false}});
}

}  // namespace deltaic
