#include "protocol/type_widening.h"

#include "base/fail.h"
#include "base/json.h"
#include "base/json_parser.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

void require_known_changes(const std::string& column, std::string_view changes) try {
  JsonParser parser;
  json::document document = parser.parse(changes);
  for (auto item : document.get_array()) {
    const auto change = parse_json_object(json_text(item.value())).value_or(JsonMembers());
    const std::string from_name = member_text(change, "fromType").value_or("");
    const std::string to_name = member_text(change, "toType").value_or("");
    const auto from = primitive_type(from_name);
    const auto to = primitive_type(to_name);
    if (!from || !to || (*from != *to && !is_widening(*from, *to))) {
      fail(ErrorCode::Unsupported,
           "Column '{}' was changed from {} to {}, which is not a known widening", column,
           from_name, to_name);
    }
  }
} catch (const simdjson::simdjson_error& error) {
  fail(ErrorCode::Corrupt, "The type changes of column '{}' are corrupt: {}", column, error.what());
}

}  // namespace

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
    if (const auto changes = member_text(field.metadata, kTypeChangesKey)) {
      require_known_changes(field.name, *changes);
    }
    require_known_type_changes(field.type.children);
  }
}

}  // namespace deltaic
