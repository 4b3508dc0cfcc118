#include "protocol/type_widening.h"

#include "base/fail.h"
#include "base/json.h"
#include "base/json_parser.h"
#include "base/json_value.h"
#include "base/text.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

/// As the schema's JSON spells the type.
std::string type_json(const DataType& type) {
  return JsonValue(schema_to_json({{"", type}}))["fields"].items().at(0)["type"].json();
}

/// Fewer digits would hold a tinyint or a smallint, but other readers would refuse the table.
void require_room_for_int(const Field& field, const DataType& type) {
  constexpr int kDigits = integer_digits(TypeId::Integer);
  if (!is_integral(field.type.id) || type.id != TypeId::Decimal ||
      type.precision - type.scale >= kDigits)
    return;
  fail(ErrorCode::SchemaMismatch,
       "Cannot change '{}' from {} to {}. Delta demands at least {} digits before the point",
       field.name, to_string(field.type), to_string(type), kDigits);
}

}  // namespace
std::vector<std::pair<DataType, DataType>> type_changes(const Field& field) try {
  const auto text = member_text(field.metadata, kTypeChangesKey);
  if (!text) return {};
  std::vector<std::pair<DataType, DataType>> changes;
  JsonParser parser;
  json::document document = parser.parse(*text);
  for (auto item : document.get_array()) {
    const auto change = parse_json_object(json_text(item.value())).value_or(JsonMembers());
    const std::string from_name = member_text(change, "fromType").value_or("");
    const std::string to_name = member_text(change, "toType").value_or("");
    const auto from = primitive_type(from_name);
    const auto to = primitive_type(to_name);
    if (!from || !to || (*from != *to && !is_widening(*from, *to))) {
      fail(ErrorCode::Unsupported,
           "Column '{}' was changed from {} to {}, which is not a known widening", field.name,
           from_name, to_name);
    }
    changes.emplace_back(*from, *to);
  }
  return changes;
} catch (const simdjson::simdjson_error& error) {
  fail(ErrorCode::Corrupt, "The type changes of column '{}' are corrupt: {}", field.name,
       error.what());
}

bool is_widening(const DataType& from, const DataType& to) {
  if (from.id == TypeId::Void) return true;
  if (to.id == TypeId::Decimal) {
    const int whole_digits = to.precision - to.scale;
    if (is_integral(from.id)) return whole_digits >= integer_digits(from.id);
    return from.id == TypeId::Decimal && to.scale >= from.scale &&
           whole_digits >= from.precision - from.scale;
  }
  if (to.id == TypeId::Double) {
    return from.id == TypeId::Float || (is_integral(from.id) && from.id != TypeId::Long);
  }
  if (to.id == TypeId::TimestampNtz) return from.id == TypeId::Date;
  return is_integral(from.id) && is_integral(to.id) && from.id < to.id;
}

void require_known_type_changes(const Schema& schema) {
  for (const Field& field : schema) {
    type_changes(field);
    require_known_type_changes(field.type.children);
  }
}

void widen_field(Schema& schema, const ColumnPath& path, const DataType& type) {
  // The change is recorded at the nearest field of a struct.
  Field* field = &schema[path[0]];
  Field* owner = field;
  std::vector<std::string> below;
  for (const size_t index : std::span(path).subspan(1)) {
    const bool is_struct = field->type.id == TypeId::Struct;
    field = &field->type.children[index];
    below.push_back(field->name);
    if (is_struct) {
      owner = field;
      below.clear();
    }
  }
  require_room_for_int(*field, type);
  const DataType before = std::exchange(field->type, type);
  // No file holds a value of a void column, and the protocol has no such change.
  if (before.id == TypeId::Void) return;
  JsonMembers change = {{"fromType", type_json(before)}, {"toType", type_json(type)}};
  if (!below.empty()) change["fieldPath"] = to_json_string(join(below, "."));
  std::string& changes = owner->metadata[kTypeChangesKey];
  changes = (changes.size() > 2 ? changes.substr(0, changes.size() - 1) + ',' : "[") +
            to_json_object(change) + ']';
}

}  // namespace deltaic
