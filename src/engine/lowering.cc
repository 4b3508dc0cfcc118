#include "engine/lowering.h"

#include <algorithm>
#include <array>

#include "base/calendar.h"
#include "base/text.h"
#include "engine/char_comparisons.h"

namespace deltaic {
namespace {

bool is_exact_number(TypeId id) { return is_integral(id) || id == TypeId::Decimal; }

std::optional<ColumnPath> path_of(const Expr& expr, const Schema& schema) {
  if (expr.kind != Expr::Kind::Column) return std::nullopt;
  ColumnPath path;
  for (const std::string& name : expr.names) {
    const DataType* parent = path.empty() ? nullptr : &field_at(schema, path).type;
    if (parent != nullptr && parent->id != TypeId::Struct) return std::nullopt;
    const auto index = find_field(parent != nullptr ? parent->children : schema, name);
    if (!index) return std::nullopt;
    path.push_back(*index);
  }
  return path;
}

/// A column tested against constants: for one of them by `op`, or without it for membership.
Predicate lower_test(const Expr& column, std::optional<Comparison> op,
                     std::span<const Expr> constants, const Schema& schema) {
  auto path = path_of(column, schema);
  if (!path || constants.empty() || has_chars({schema[(*path)[0]]})) return Predicate::opaque();
  std::vector<Value> values;
  for (const Expr& constant : constants) {
    if (constant.kind != Expr::Kind::Literal) return Predicate::opaque();
    auto value = comparable_value(constant.literal, field_at(schema, *path).type);
    if (!value) return Predicate::opaque();
    values.push_back(*std::move(value));
  }
  if (op) return Predicate::comparison(*std::move(path), *op, std::move(values[0]));
  return Predicate::one_of(*std::move(path), std::move(values));
}

}  // namespace

std::optional<Comparison> comparison_named(std::string_view symbol) {
  constexpr std::array<std::string_view, 6> kSymbols = {"=", "!=", "<", "<=", ">", ">="};
  const auto* found = std::ranges::find(kSymbols, symbol);
  if (found == kSymbols.end()) return std::nullopt;
  return static_cast<Comparison>(found - kSymbols.begin());
}

std::optional<Value> comparable_value(const Literal& literal, const DataType& type) {
  if (!literal.value || !is_scalar(type.id)) return std::nullopt;
  const Value& value = *literal.value;
  const TypeId from = literal.type.id;
  if (is_exact_number(from) && is_exact_number(type.id))
    return rescale(std::get<Int128>(value), type.scale - literal.type.scale);
  if (from == type.id || (is_floating(from) && is_floating(type.id)) ||
      (is_timestamp(from) && is_timestamp(type.id)))
    return value;
  if (is_exact_number(from) && is_floating(type.id))
    return parse_number<double>(format_value(value, literal.type));
  if (from == TypeId::Date && is_timestamp(type.id)) return std::get<Int128>(value) * kMicrosPerDay;
  if (from != TypeId::String) return std::nullopt;
  const auto& text = std::get<std::string>(value);
  if (is_integral(type.id) && !parse_number<int64_t>(text)) return std::nullopt;
  if (type.id == TypeId::TimestampNtz && parse_timestamp(text).value_or(ParsedTimestamp()).has_zone)
    return std::nullopt;
  return parse_value(text, is_floating(type.id) ? DataType{TypeId::Double} : type);
}

Predicate lower(const Expr& condition, const Schema& schema) {
  const std::span<const Expr> args = condition.args;
  const std::string& name = condition.name;
  if (condition.kind == Expr::Kind::Literal && condition.literal.type.id == TypeId::Boolean &&
      condition.literal.value) {
    return std::get<Int128>(*condition.literal.value) != 0 ? Predicate() : Predicate().negated();
  }
  if (condition.kind == Expr::Kind::Column) {
    return lower_test(condition, Comparison::Equal,
                      std::array{Expr::constant({{TypeId::Boolean}, Int128{1}})}, schema);
  }
  if (condition.kind != Expr::Kind::Call || args.empty()) return Predicate::opaque();
  if (name == "and" || name == "or") {
    std::vector<Predicate> children;
    for (const Expr& operand : args) children.push_back(lower(operand, schema));
    return name == "and" ? Predicate::all_of(std::move(children))
                         : Predicate::any_of(std::move(children));
  }
  if (name == "not" && args.size() == 1) return lower(args[0], schema).negated();
  if (name == "is true") return lower(args[0], schema).not_true().negated();
  if (name == "isnull" && args.size() == 1) {
    auto path = path_of(args[0], schema);
    return path ? Predicate::is_null(*std::move(path)) : Predicate::opaque();
  }
  if (name == "in") return lower_test(args[0], std::nullopt, args.subspan(1), schema);
  if (name == "between" && args.size() == 3) {
    return Predicate::all_of(
        {lower_test(args[0], Comparison::GreaterOrEqual, args.subspan(1, 1), schema),
         lower_test(args[0], Comparison::LessOrEqual, args.subspan(2), schema)});
  }
  const auto op = comparison_named(name);
  if (!op) return Predicate::opaque();
  return args[0].kind == Expr::Kind::Literal
             ? lower_test(args[1], mirrored(*op), args.first(1), schema)
             : lower_test(args[0], op, args.subspan(1), schema);
}

}  // namespace deltaic
