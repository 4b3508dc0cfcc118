#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/text.h"
#include "engine/duckdb_sql.h"
#include "engine/lowering.h"
#include "engine/rules.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

using fmt::format;

/// DuckDB would round '1.5' to an integer, where both dialects refuse it.
std::string whole_number_text(const std::string& sql, bool lenient) {
  return format(
      "(CASE WHEN NOT regexp_full_match({0}, '\\s*[+-]?\\d+\\s*') THEN {1} ELSE {0} END)", sql,
      lenient ? "NULL" : format("error('The text ''' || {} || ''' is not a whole number')", sql));
}

/// Text that DuckDB would cast differently is brought to a form that it reads the same, or refused.
std::string strict_text(const std::string& sql, const DataType& target, bool lenient) {
  if (is_integral(target.id)) return whole_number_text(sql, lenient);
  std::string text = format("trim({})", sql);
  const bool is_time = target.id == TypeId::Date || is_timestamp(target.id);
  if (!is_time && !is_numeric(target.id)) return text;
  if (is_time)
    text = format(
        R"(regexp_replace(regexp_replace({}, '^(\d{{4}})$', '\1-01'), '^(\d{{4}}-\d\d?)$', '\1-01'))",
        text);
  return format(
      "(CASE WHEN {} THEN {} ELSE {} END)",
      is_time ? format(R"(NOT regexp_matches({}, '^\d{{4,}}-'))", text)
              : format("contains({}, '_')", text),
      lenient ? "NULL"
              : format("error('The text ''' || {} || ''' is not a {}')", sql, to_string(target)),
      text);
}

DataType as_decimal(const DataType& type) {
  return type.id == TypeId::Decimal ? type : decimal_type(integer_digits(type.id), 0);
}

/// The type that Spark gives a choice between values of two types.
std::optional<DataType> common_type(DataType left, DataType right) {
  if (left.id > right.id) std::swap(left, right);
  if (left.id == TypeId::Void || left == right) return right;
  if (is_numeric(right.id) && is_numeric(left.id)) {
    if (is_floating(left.id) || is_floating(right.id)) return DataType{TypeId::Double};
    if (right.id != TypeId::Decimal) return right;
    const DataType other = as_decimal(left);
    const int whole = std::max(other.precision - other.scale, right.precision - right.scale);
    const int scale = std::min(std::max(other.scale, right.scale), kMaxDecimalDigits - whole);
    return decimal_type(whole + scale, scale);
  }
  if (right.id == TypeId::String && is_numeric(left.id))
    return DataType{is_integral(left.id) ? TypeId::Long : TypeId::Double};
  if (right.id == TypeId::String) return left;
  if (left.id == TypeId::String && is_scalar(right.id)) return right;
  if (left.id >= TypeId::Date && is_timestamp(right.id))
    return left.id == TypeId::Date ? right : left;
  if (left.id != right.id || left.children.size() != right.children.size()) return std::nullopt;
  for (size_t i = 0; i < left.children.size(); ++i) {
    const auto child = common_type(left.children[i].type, right.children[i].type);
    if (!child) return std::nullopt;
    left.children[i].type = *child;
  }
  return left;
}

/// Whether an argument is one of the values that are chosen from, and no condition.
bool is_result(const Expr& call, size_t index) {
  if (call.name == "if" || call.name == "nvl2") return index > 0;
  if (!call.name.starts_with("case")) return true;
  return index + 1 == call.args.size() ||
         (index > 0 && index % 2 == (call.name == "case of" ? 0 : 1));
}

}  // namespace

std::optional<std::string> as_text(const Operand& operand) {
  const TypeId id = operand.type.id;
  if (is_floating(id)) return format("deltaic_real_text({})", operand.sql);
  if (id == TypeId::Timestamp)
    return format("CAST({} AS VARCHAR)", as(operand, {TypeId::TimestampNtz}));
  if (id == TypeId::Binary) return format("decode({})", operand.sql);
  if (id >= TypeId::Variant) return std::nullopt;
  if (id == TypeId::String) return operand.sql;
  // With no whole digit, DuckDB would leave the 0 out.
  if (id == TypeId::Decimal && operand.type.scale == operand.type.precision &&
      operand.type.scale < kMaxDecimalDigits)
    return format("CAST({} AS VARCHAR)",
                  as(operand, decimal_type(kMaxDecimalDigits, operand.type.scale)));
  return as(operand, {TypeId::String});
}

std::optional<std::string> cast_sql(const Operand& operand, const DataType& target, bool lenient) {
  const TypeId from = operand.type.id;
  std::string sql = operand.sql;
  if (target.id == TypeId::String) return as_text(operand);

  if (from == TypeId::Timestamp && is_numeric(target.id)) {
    sql = format(fmt::runtime(is_integral(target.id) ? "floor(epoch({}))" : "epoch({})"), sql);
  } else if (is_numeric(from) && target.id == TypeId::Timestamp) {
    sql = format("to_timestamp({})", sql);
  } else if (is_integral(target.id) && (is_floating(from) || from == TypeId::Decimal)) {
    sql = format("trunc({})", sql);
  } else if (is_floating(from) && target.id == TypeId::Decimal) {
    sql = format("deltaic_real_text({})", sql);
  } else if (target.id == TypeId::Binary && from == TypeId::String) {
    sql = format("encode({})", sql);
  } else if (from == TypeId::String && !is_scalar(target.id)) {
    return std::nullopt;
  } else if (from == TypeId::String) {
    sql = strict_text(sql, target, lenient);
  } else if (from > TypeId::Variant) {
    // Nested values would be cast by DuckDB's rules, which round and print differently.
    const auto holds = [](const DataType& type, auto test) {
      return any_field(type.children, [&](const Field& field) { return test(field.type.id); });
    };
    const bool inexact = holds(operand.type, [](TypeId id) {
      return is_floating(id) || id == TypeId::Decimal || id == TypeId::Timestamp;
    });
    if (inexact && type_sql(operand.type) != type_sql(target) &&
        holds(target, [](TypeId id) { return is_integral(id) || id == TypeId::String; }))
      return std::nullopt;
  }
  return format("{}({} AS {})", lenient ? "TRY_CAST" : "CAST", sql, type_sql(target));
}

/// A comparison with a literal, which must mean what it does when the scanner evaluates it.
Translated comparison(const RuleInput& input) {
  const auto is_constant = [](const Operand& operand) {
    return operand.expr->kind == Expr::Kind::Literal;
  };
  const Operand& subject = is_constant(input.operands[0]) ? input.operands[1] : input.operands[0];
  const bool real = is_floating(subject.type.id);
  std::vector<std::string> sides;
  for (const Operand& operand : input.operands) {
    const Literal& literal = operand.expr->literal;
    const auto value =
        real && is_constant(operand) ? comparable_value(literal, subject.type) : std::nullopt;
    if (value) {
      sides.push_back(literal_sql({{TypeId::Double}, value}));
    } else if (is_integral(subject.type.id) && operand.type.id == TypeId::String) {
      sides.push_back(cast_to(whole_number_text(operand.sql, false), {TypeId::Long}).sql);
    } else {
      sides.push_back(real ? as(operand, {TypeId::Double}) : operand.sql);
    }
  }
  const std::string& op = input.call.name;
  if (op == "in")
    return {format("({} IN ({}))", sides[0], join(std::span(sides).subspan(1))), "BOOLEAN"};
  if (op == "between")
    return {format("({} BETWEEN {} AND {})", sides[0], sides[1], sides[2]), "BOOLEAN"};
  return {format("({} {} {})", sides[0], op, sides[1]), "BOOLEAN"};
}

Translated cast(const RuleInput& input) {
  if (is_variant(input.operands[0].type))
    return variant_part(input, "'$'", input.call.literal.type, input.call.name == "try_cast");
  const auto sql =
      cast_sql(input.operands[0], input.call.literal.type, input.call.name == "try_cast");
  if (!sql) refuse(input);
  return typed(*sql, input.call.literal.type);
}

Translated choice(const RuleInput& input) {
  std::optional<DataType> type = DataType();
  std::string duckdb_type = type_sql(*type);
  for (size_t i = 0; i < input.operands.size() && type; ++i) {
    const Operand& operand = input.operands[i];
    if (!is_result(input.call, i) || operand.type.id == TypeId::Void) continue;
    type = common_type(*type, operand.type);
    duckdb_type = operand.duckdb_type;
  }
  if (!type) refuse(input);
  const bool is_foreign =
      any_field({{"", *type}}, [](const Field& field) { return field.type.id == TypeId::Variant; });
  std::vector<std::string> args;
  for (const Operand& operand : input.operands) {
    const bool stays = is_foreign || operand.type == *type || !is_result(input.call, args.size());
    const auto sql = stays ? operand.sql : cast_sql(operand, *type, false);
    if (!sql) refuse(input);
    args.push_back(*sql);
  }
  return {input.plain(args), (is_foreign ? duckdb_type : type_sql(*type)) +
                                 (input.call.name.ends_with("array") ? "[]" : "")};
}

}  // namespace deltaic
