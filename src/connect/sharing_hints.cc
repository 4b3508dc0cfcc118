#include "connect/sharing_hints.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"
#include "engine/lowering.h"
#include "engine/parser.h"

namespace deltaic {
namespace {

constexpr int kDeepestHint = 32;

/// Whether the client compares a column as the column's own type does.
bool compares_alike(std::string_view named, TypeId id) {
  if (named == "long") return is_integral(id);
  if (named == "int") return is_integral(id) && id != TypeId::Long;
  static const std::map<std::string_view, TypeId> kOthers = {
      {"bool", TypeId::Boolean}, {"string", TypeId::String}, {"date", TypeId::Date},
      {"float", TypeId::Float},  {"double", TypeId::Double}, {"timestamp", TypeId::Timestamp}};
  return kOthers.contains(named) && kOthers.at(named) == id;
}

std::optional<size_t> column_of(const JsonValue& leaf, const Schema& schema) {
  return leaf["op"].text() == "column" ? find_field(schema, leaf["name"].text()) : std::nullopt;
}

Predicate compare_leaves(Comparison op, const JsonValue& left, const JsonValue& right,
                         const Schema& schema) {
  const auto column = column_of(left, schema);
  if (!column || right["op"].text() != "literal" || !right["value"]) return Predicate::opaque();
  const DataType& type = schema[*column].type;
  if (!compares_alike(left["valueType"].text(), type.id) ||
      !compares_alike(right["valueType"].text(), type.id))
    return Predicate::opaque();
  auto value = parse_value(right["value"].text(), type);
  return value ? Predicate::comparison({*column}, op, *std::move(value)) : Predicate::opaque();
}

Predicate from_json(const JsonValue& node, const Schema& schema, int depth) {
  static const std::map<std::string, Comparison> kComparisons = {
      {"equal", Comparison::Equal},
      {"lessThan", Comparison::Less},
      {"lessThanOrEqual", Comparison::LessOrEqual},
      {"greaterThan", Comparison::Greater},
      {"greaterThanOrEqual", Comparison::GreaterOrEqual}};
  const std::string op = node["op"].text();
  const std::vector<JsonValue> children = node["children"].items();
  if (children.empty() || depth > kDeepestHint) return Predicate::opaque();
  if (op == "and" || op == "or") {
    std::vector<Predicate> parts;
    for (const JsonValue& child : children) parts.push_back(from_json(child, schema, depth + 1));
    return op == "and" ? Predicate::all_of(std::move(parts)) : Predicate::any_of(std::move(parts));
  }
  if (op == "not" && children.size() == 1)
    return from_json(children[0], schema, depth + 1).negated();
  const auto column = column_of(children[0], schema);
  if (op == "isNull" && column && children.size() == 1) return Predicate::is_null({*column});
  if (!kComparisons.contains(op) || children.size() != 2) return Predicate::opaque();
  return column ? compare_leaves(kComparisons.at(op), children[0], children[1], schema)
                : compare_leaves(mirrored(kComparisons.at(op)), children[1], children[0], schema);
}

Predicate from_sql(const std::string& sql, const Schema& schema) try {
  return lower(parse_expression(sql, Dialect::Spark), schema);
} catch (const Error&) {
  return Predicate::opaque();
}

}  // namespace

Predicate hinted_filter(const SharingRequest& request, const Schema& schema) {
  std::vector<Predicate> parts;
  for (const std::string& hint : request.sql_hints) parts.push_back(from_sql(hint, schema));
  if (request.json_hint) parts.push_back(from_json(JsonValue(*request.json_hint), schema, 0));
  Predicate filter = Predicate::all_of(std::move(parts));
  const auto is_collated = [&](const ColumnPath& path) {
    return field_at(schema, path).metadata.contains(kCollationsKey);
  };
  return std::ranges::any_of(filter.columns(), is_collated) ? Predicate::opaque() : filter;
}

}  // namespace deltaic
