#include "connect/crate_types.h"

#include <arrow/array.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>
#include <vector>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"
#include "net/crypto.h"
#include "protocol/arrow_types.h"
#include "protocol/schema.h"
#include "protocol/variant_json.h"

namespace deltaic {
namespace {

using enum TypeId;

constexpr auto kWideKey = "wide";
constexpr size_t kLongestIndexedText = 32'766;
constexpr std::array<std::string_view, 11> kSystemColumns = {
    "_doc",   "_docid",  "_fetchid",   "_id",  "_primary_term", "_raw",
    "_score", "_seq_no", "_tombstone", "_uid", "_version"};

struct Counterpart {
  std::string_view name;
  int id;
  TypeId type;
};

constexpr auto kCounterparts =
    std::to_array<Counterpart>({{"BOOLEAN", 3, Boolean},
                                {"SMALLINT", 8, Short},
                                {"INTEGER", 9, Integer},
                                {"BIGINT", 10, Long},
                                {"REAL", 7, Float},
                                {"DOUBLE PRECISION", 6, Double},
                                {"TIMESTAMP WITH TIME ZONE", 11, Timestamp},
                                {"TIMESTAMP WITHOUT TIME ZONE", 15, TimestampNtz},
                                {"BYTE", 2, Byte},
                                {"\"CHAR\"", 2, Byte},
                                {"DATE", 24, Date}});

bool is_text(TypeId id) { return is_bytes(id) || id == Variant || id == Void; }

void rename(Schema& fields, bool may_rename) {
  std::set<std::string> taken;
  for (Field& field : fields) {
    std::string name = field.name;
    std::ranges::replace_if(
        name,
        [](char c) { return std::string_view(".[]\t\r\n").find(c) != std::string_view::npos; },
        '_');
    if (std::ranges::count(kSystemColumns, name) > 0) name += '_';
    if (name != field.name && !may_rename) {
      fail(ErrorCode::SchemaMismatch,
           "CrateDB cannot have a column '{}'. --rename-columns makes it '{}'", field.name, name);
    }
    if (!taken.insert(name).second)
      fail(ErrorCode::SchemaMismatch, "Two columns would be called '{}'", name);
    field = {name, std::move(field.type), field.nullable};
    if (field.type.id != Map) rename(field.type.children, may_rename);
  }
}

std::string declaration(const Field& field) {
  const DataType& type = field.type;
  const bool is_wide = field.metadata.contains(kWideKey);
  if (type.id == Struct) return "OBJECT(STRICT) AS (" + crate_columns(type.children) + ')';
  if (type.id == Map) return "OBJECT(IGNORED)";
  if (type.id == Array) return "ARRAY(" + declaration(type.children[0]) + ')';
  if (type.id == Decimal) return fmt::format("NUMERIC({}, {})", type.precision, type.scale);
  if (type.id == Long && is_wide) return "NUMERIC(19, 0)";
  const TypeId stored = type.id == Byte ? Short : type.id == Date ? TimestampNtz : type.id;
  const auto* found = std::ranges::find(kCounterparts, stored, &Counterpart::type);
  return found == kCounterparts.end() ? "TEXT" : std::string(found->name);
}

std::string variant_json(const arrow::Array& values, int64_t row) {
  const auto& parts = static_cast<const arrow::StructArray&>(values);
  return variant_to_json({bytes_at(*parts.field(0), row), bytes_at(*parts.field(1), row)});
}

bool is_too_wide(const arrow::Array& values, int64_t row, TypeId id) {
  if (id == Variant) return variant_json(values, row).size() > kLongestIndexedText;
  if (id != Long)
    return bytes_at(values, row).size() >
           (id == Binary ? kLongestIndexedText / 4 * 3 : kLongestIndexedText);
  const int64_t number = values.data()->GetValues<int64_t>(1)[row];
  return number == std::numeric_limits<int64_t>::min() ||
         number == std::numeric_limits<int64_t>::max();
}

/// The items between a parenthesis and its partner, split at the commas of that level.
std::vector<std::string_view> items_in(std::string_view text) {
  std::vector<std::string_view> items;
  int depth = 0;
  size_t start = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' || c == '\'') at = std::min(text.find(c, at + 1), text.size());
    if ((c == '(' || c == '[' || c == '{') && ++depth == 1) start = at + 1;
    const bool closes = (c == ')' || c == ']' || c == '}') && --depth == 0;
    if (closes || (c == ',' && depth == 1)) items.push_back(trim(text.substr(start, at - start)));
    if (closes) break;
    if (c == ',' && depth == 1) start = at + 1;
  }
  return items;
}

DataType parse_type(std::string_view text) {
  const std::string upper = to_upper(text);
  if (upper.starts_with("ARRAY(") && !items_in(text).empty())
    return array_type(parse_type(items_in(text)[0]));
  if (upper.starts_with("GEO_POINT")) return array_type({Double});
  if (upper.starts_with("FLOAT_VECTOR")) return array_type({Float});
  for (const std::string_view start : {"OBJECT(STRICT) AS ", "OBJECT(DYNAMIC) AS "}) {
    if (upper.starts_with(start))
      return struct_type(parse_crate_columns(text.substr(start.size())));
  }
  if (const auto sizes = items_in(text); upper.starts_with("NUMERIC(") && !sizes.empty()) {
    const int precision = parse_number<int>(sizes[0]).value_or(0);
    if (precision <= kMaxDecimalDigits)
      return decimal_type(precision,
                          sizes.size() > 1 ? parse_number<int>(sizes[1]).value_or(0) : 0);
  }
  for (const Counterpart& known : kCounterparts) {
    if (upper.starts_with(known.name)) return {known.type};
  }
  return {String};
}

}  // namespace

Schema with_crate_names(Schema schema, bool may_rename) {
  rename(schema, may_rename);
  return schema;
}

bool needs_survey(const Field& field) {
  return any_field({field}, [](const Field& part) {
    return is_text(part.type.id) || is_timestamp(part.type.id) || part.type.id == Long;
  });
}

void survey(const arrow::Array& values, Field& field, bool may_truncate) {
  const TypeId id = field.type.id;
  Schema& children = field.type.children;
  if (id == Struct) {
    const auto parts = unwrap(static_cast<const arrow::StructArray&>(values).Flatten());
    for (size_t i = 0; i < children.size(); ++i) survey(*parts[i], children[i], may_truncate);
  } else if (id == Array || id == Map) {
    const auto& lists = static_cast<const arrow::ListArray&>(values);
    const int64_t first = values.length() > 0 ? lists.value_offset(0) : 0;
    const ArrayPtr items = lists.values()->Slice(
        first, values.length() > 0 ? lists.value_offset(values.length()) - first : 0);
    // What a map holds is not declared, so its marks do not count.
    Field entry{field.name, struct_type(children)};
    survey(*items, id == Map ? entry : children[0], may_truncate);
  } else if (is_timestamp(id) && !may_truncate) {
    const auto* micros = values.data()->GetValues<int64_t>(1);
    for (int64_t row = 0; row < values.length(); ++row) {
      if (micros[row] % kMicrosPerMilli == 0 || values.IsNull(row)) continue;
      fail(ErrorCode::SchemaMismatch,
           "'{}' has microseconds, as in {}, and CrateDB keeps milliseconds. --truncate-timestamps "
           "accepts the loss",
           field.name, format_timestamp(micros[row], ' ', Fraction::Micros));
    }
  } else if (id == Long || (is_text(id) && id != Void)) {
    for (int64_t row = 0; row < values.length(); ++row) {
      if (values.IsValid(row) && is_too_wide(values, row, id)) field.metadata[kWideKey] = "true";
    }
  }
}

std::string crate_columns(const Schema& schema) {
  std::vector<std::string> columns;
  for (const Field& field : schema) {
    const Field* leaf = &field;
    while (leaf->type.id == Array) leaf = leaf->type.children.data();
    const bool is_long_text = is_text(leaf->type.id) && leaf->metadata.contains(kWideKey);
    columns.push_back(enclose(field.name, '"') + ' ' + declaration(field) +
                      (is_long_text ? " INDEX OFF STORAGE WITH (columnstore = false)" : ""));
  }
  return join(columns);
}

Schema parse_crate_columns(std::string_view text) {
  Schema schema;
  for (const std::string_view item : items_in(text)) {
    // The others are keys, indexes and constraints.
    if (!item.starts_with('"')) continue;
    std::string name;
    size_t at = 1;
    while (at < item.size()) {
      const char c = item[at++];
      if (c == '"' && !item.substr(at).starts_with('"')) break;
      name += c;
      if (c == '"') ++at;
    }
    schema.push_back({name, parse_type(trim(item.substr(at)))});
  }
  return schema;
}

DataType type_of_crate_id(const JsonValue& id) {
  if (const auto parts = id.items(); parts.size() == 2)
    return array_type(type_of_crate_id(parts[1]));
  const auto* found = std::ranges::find(kCounterparts, id.integer().value_or(0), &Counterpart::id);
  return {found == kCounterparts.end() ? String : found->type};
}

void write_crate_value(JsonWriter& out, const arrow::Array& values, int64_t row,
                       const DataType& type) {
  if (values.IsNull(row)) {
    out.null();
  } else if (type.id == Struct) {
    out.begin_object();
    for (int i = 0; i < values.num_fields(); ++i)
      write_crate_value(out.key(type.children[i].name),
                        *static_cast<const arrow::StructArray&>(values).field(i), row,
                        type.children[i].type);
    out.end_object();
  } else if (type.id == Array) {
    const auto& lists = static_cast<const arrow::ListArray&>(values);
    out.begin_array();
    for (int64_t i = lists.value_offset(row); i < lists.value_offset(row + 1); ++i)
      write_crate_value(out, *lists.values(), i, type.children[0].type);
    out.end_array();
  } else if (type.id == Map) {
    const auto& maps = static_cast<const arrow::MapArray&>(values);
    out.begin_object();
    for (int64_t i = maps.value_offset(row); i < maps.value_offset(row + 1); ++i) {
      std::string key;
      JsonWriter key_out(key);
      write_crate_value(key_out, *maps.keys(), i, type.children[0].type);
      write_crate_value(out.key(parse_json_string(key).value_or(key)), *maps.items(), i,
                        type.children[1].type);
    }
    out.end_object();
  } else if (type.id == String) {
    out.string(bytes_at(values, row));
  } else if (type.id == Binary || type.id == Variant) {
    out.string(type.id == Binary ? to_base64(bytes_at(values, row)) : variant_json(values, row));
  } else if (const Value value = value_at(values, row).value_or(Value());
             type.id == Date || is_timestamp(type.id)) {
    const auto count = static_cast<int64_t>(std::get<Int128>(value));
    out.integer(type.id == Date ? count * (kMicrosPerDay / kMicrosPerMilli)
                                : floor_divide(count, kMicrosPerMilli));
  } else if (const std::string text = format_value(value, type);
             type.id == Decimal || (is_floating(type.id) && !is_digit(text.back()))) {
    // As a JSON number, a decimal would pass through a double.
    out.string(text);
  } else {
    out.raw(text);
  }
}

}  // namespace deltaic
