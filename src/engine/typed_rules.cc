#include "engine/typed_rules.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "engine/duckdb_sql.h"
#include "engine/lowering.h"
#include "engine/tokens.h"

namespace deltaic {
namespace {

using fmt::format;

constexpr int kLeastAdjustedScale = 6;

Translated typed(std::string sql, const DataType& type) { return {std::move(sql), type_sql(type)}; }

Translated cast_to(const std::string& sql, const DataType& type) {
  return typed(format("CAST({} AS {})", sql, type_sql(type)), type);
}

std::string as(const Operand& operand, const DataType& type) {
  return cast_to(operand.sql, type).sql;
}

[[noreturn]] void refuse(const RuleInput& input) {
  std::vector<std::string> types;
  for (const Operand& operand : input.operands) {
    types.push_back(operand.type.id == TypeId::Variant ? to_lower(operand.duckdb_type)
                                                       : to_string(operand.type));
  }
  const bool is_cast = input.call.kind == Expr::Kind::Cast;
  fail_at(input.call.line, input.call.position,
          is_cast ? format("A cast from {} to {} is not supported", types[0],
                           to_string(input.call.literal.type))
                  : format("'{}' is not supported on {}", input.call.name, join(types, " and ")));
}

/// Spark gives up decimal places, down to six, to keep the whole digits within 38.
DataType adjusted_decimal(int precision, int scale) {
  if (precision <= kMaxDecimalDigits) return decimal_type(precision, scale);
  return decimal_type(kMaxDecimalDigits, std::max(kMaxDecimalDigits - (precision - scale),
                                                  std::min(scale, kLeastAdjustedScale)));
}

/// The precision and scale that an exact number counts as.
std::pair<int, int> decimal_digits(const Operand& operand) {
  if (operand.type.id == TypeId::Decimal) return {operand.type.precision, operand.type.scale};
  if (const auto& value = operand.expr->literal.value; value)
    return {digits_of(std::get<Int128>(*value)), 0};
  if (operand.type.id == TypeId::Void) return {1, 0};
  return {integer_digits(operand.type.id), 0};
}

std::string nonzero(const std::string& divisor) {
  return format("(CASE WHEN {0} = 0 THEN error('Division by zero') ELSE {0} END)", divisor);
}

std::string divide_decimals(const std::string& left, int left_scale, const std::string& right,
                            int right_scale, const DataType& result) {
  return format(
      "deltaic_divide(CAST({} AS DECIMAL(38,{})), CAST({} AS DECIMAL(38,{})), CAST(0 AS {}))", left,
      left_scale, right, right_scale, type_sql(result));
}

Translated decimal_arithmetic(std::string_view op, const Operand& left, const Operand& right) {
  const auto [p1, s1] = decimal_digits(left);
  const auto [p2, s2] = decimal_digits(right);
  const int scale = std::max(s1, s2);
  if (op == "/") {
    const int places = std::max(kLeastAdjustedScale, s1 + p2 + 1);
    const DataType result = adjusted_decimal(p1 - s1 + s2 + places, places);
    return typed(divide_decimals(left.sql, s1, right.sql, s2, result), result);
  }
  DataType result = adjusted_decimal(std::max(p1 - s1, p2 - s2) + scale + 1, scale);
  if (op == "*") result = adjusted_decimal(p1 + p2 + 1, s1 + s2);
  if (op == "%") result = adjusted_decimal(std::max(std::min(p1 - s1, p2 - s2) + scale, 1), scale);
  // DuckDB would stay in 64 bits, and overflow, if both operands fit them.
  const std::string first =
      as(left, decimal_type(result.precision > 18 ? std::max(p1, 19) : p1, s1));
  const std::string second = as(right, decimal_type(p2, s2));
  return cast_to(format("{} {} {}", first, op, op == "%" ? nonzero(second) : second), result);
}

Translated time_arithmetic(const RuleInput& input) {
  const std::string& op = input.call.name;
  const Operand& left = input.operands[0];
  const Operand& right = input.operands[1];
  const std::string sql = format("({} {} {})", left.sql, op, right.sql);
  const auto is_interval = [](const Operand& operand) { return operand.duckdb_type == "INTERVAL"; };
  const auto is_time = [](const Operand& operand) {
    return operand.type.id == TypeId::Date || is_timestamp(operand.type.id);
  };
  if (op != "+" && op != "-") {
    if (op == "%" || !(is_interval(left) || is_interval(right))) refuse(input);
    return {sql, "INTERVAL"};
  }
  if (is_interval(left) && is_interval(right)) return {sql, "INTERVAL"};
  if (op == "-" && is_time(left) && is_time(right)) {
    return {
        format("({} - {})", as(left, {TypeId::TimestampNtz}), as(right, {TypeId::TimestampNtz})),
        "INTERVAL"};
  }
  const Operand& time = is_time(left) ? left : right;
  const Operand& amount = is_time(left) ? right : left;
  if (is_timestamp(time.type.id) && is_interval(amount)) return typed(sql, time.type);
  if (time.type.id != TypeId::Date) refuse(input);
  if (is_integral(amount.type.id)) {
    return typed(format("({} {} {})", time.sql, op, as(amount, {TypeId::Integer})), time.type);
  }
  if (!is_interval(amount)) refuse(input);
  return cast_to(sql, {amount.expr->name == "interval of days" ? TypeId::Date : TypeId::Timestamp});
}

Translated arithmetic(const RuleInput& input) {
  const std::string& op = input.call.name;
  const Operand& left = input.operands[0];
  const Operand& right = input.operands[1];
  const auto is_number = [](TypeId id) { return is_numeric(id) || id == TypeId::Void; };
  if (!is_number(left.type.id) || !is_number(right.type.id)) return time_arithmetic(input);
  const bool spark = input.dialect == Dialect::Spark;
  const auto [narrower, wider] = std::minmax(left.type.id, right.type.id);
  const bool floating = is_floating(narrower) || is_floating(wider) || wider == TypeId::Void;
  if (op == "div" && (floating || wider == TypeId::Decimal)) refuse(input);
  if (wider == TypeId::Decimal && !floating) return decimal_arithmetic(op, left, right);
  DataType type{op == "div" ? TypeId::Long : wider};
  const bool stays_float = narrower == TypeId::Float && wider == TypeId::Float;
  if ((floating && !stays_float) || (op == "/" && spark)) type = {TypeId::Double};
  const bool divides = op == "/" || op == "%" || op == "div";
  const std::string second =
      divides && (spark || !floating) ? nonzero(as(right, type)) : as(right, type);
  return typed(format("({} {} {})", as(left, type),
                      divides && op != "%" && is_integral(type.id) ? "//" : op, second),
               type);
}

/// DuckDB would round '1.5' to an integer, where both dialects refuse it.
std::string whole_number_text(const std::string& sql, bool lenient) {
  return format(
      "(CASE WHEN NOT regexp_full_match({0}, '\\s*[+-]?\\d+\\s*') THEN {1} ELSE {0} END)", sql,
      lenient ? "NULL" : format("error('The text ''' || {} || ''' is not a whole number')", sql));
}

/// Nothing for a type that has no agreed text.
std::optional<std::string> as_text(const Operand& operand) {
  const TypeId id = operand.type.id;
  if (is_floating(id)) return format("deltaic_real_text({})", operand.sql);
  if (id == TypeId::Timestamp)
    return format("CAST({} AS VARCHAR)", as(operand, {TypeId::TimestampNtz}));
  if (id == TypeId::Binary) return format("decode({})", operand.sql);
  if (id >= TypeId::Variant) return std::nullopt;
  return as(operand, {TypeId::String});
}

Translated cast(const RuleInput& input) {
  const Operand& operand = input.operands[0];
  const DataType& target = input.call.literal.type;
  const TypeId from = operand.type.id;
  const bool lenient = input.call.name == "try_cast";
  std::string sql = operand.sql;
  if (target.id == TypeId::String) {
    const auto text = as_text(operand);
    if (!text) refuse(input);
    return typed(*text, target);
  }
  if (from == TypeId::Timestamp && is_numeric(target.id)) {
    sql = format(fmt::runtime(is_integral(target.id) ? "floor(epoch({}))" : "epoch({})"), sql);
  } else if (is_numeric(from) && target.id == TypeId::Timestamp) {
    sql = format("to_timestamp({})", sql);
  } else if (is_integral(target.id) && (is_floating(from) || from == TypeId::Decimal)) {
    sql = format("trunc({})", sql);
  } else if (is_integral(target.id) && from == TypeId::String) {
    sql = whole_number_text(sql, lenient);
  } else if (target.id == TypeId::Binary && from == TypeId::String) {
    sql = format("encode({})", sql);
  } else if (from == TypeId::String && !is_scalar(target.id)) {
    refuse(input);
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
      refuse(input);
  }
  return typed(format("{}({} AS {})", lenient ? "TRY_CAST" : "CAST", sql, type_sql(target)),
               target);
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

Translated subscript(const RuleInput& input) {
  const Operand& whole = input.operands[0];
  const std::string& key = input.operands[1].sql;
  const Schema& children = whole.type.children;
  if (whole.type.id == TypeId::Map)
    return typed(format("map_extract_value({}, {})", whole.sql, key), children[1].type);
  if (whole.type.id == TypeId::Struct &&
      input.operands[1].expr->literal.type.id == TypeId::String) {
    const Field& field = children[require_field(
        children, std::get<std::string>(input.operands[1].expr->literal.value.value_or("")))];
    return typed(format("({}).{}", whole.sql, quote_name(field.name)), field.type);
  }
  if (whole.type.id != TypeId::Array) refuse(input);
  if (input.dialect != Dialect::Spark)
    return typed(format("list_extract({}, {})", whole.sql, key), children[0].type);
  const bool from_zero = input.call.name == "[]";
  const std::string outside = format(
      fmt::runtime(from_zero ? "{1} < 0 OR {1} >= len({0})" : "{1} = 0 OR abs({1}) > len({0})"),
      whole.sql, key);
  return typed(format("(CASE WHEN {} THEN error('The index ' || {} || ' is outside the array') "
                      "ELSE list_extract({}, {} + {}) END)",
                      outside, key, whole.sql, key, from_zero ? 1 : 0),
               children[0].type);
}

Translated size(const RuleInput& input) {
  const Operand& operand = input.operands[0];
  const bool of_text = input.call.name.ends_with("length");
  if (of_text ? !is_bytes(operand.type.id)
              : operand.type.id != TypeId::Array && operand.type.id != TypeId::Map)
    refuse(input);
  std::string_view function = operand.type.id == TypeId::Map ? "cardinality" : "length";
  if (operand.type.id == TypeId::Binary) function = "octet_length";
  return cast_to(format("{}({})", function, operand.sql), {TypeId::Integer});
}

Translated concatenate(const RuleInput& input) {
  const Operand& first = input.operands[0];
  const auto is_sequence = [&](const Operand& operand) {
    return operand.type.id == first.type.id &&
           (first.type.id == TypeId::Array || first.type.id == TypeId::Binary);
  };
  const bool as_they_are = std::ranges::all_of(input.operands, is_sequence);
  std::vector<std::string> parts;
  for (const Operand& operand : input.operands) {
    const auto part = as_they_are ? operand.sql : as_text(operand);
    if (!part) refuse(input);
    parts.push_back(*part);
  }
  return {format("({})", join(parts, " || ")), as_they_are ? first.duckdb_type : "VARCHAR"};
}

Translated floor_or_ceiling(const RuleInput& input) {
  const DataType& type = input.operands[0].type;
  const DataType result =
      type.id == TypeId::Decimal
          ? decimal_type(
                std::min(type.precision - type.scale + (type.scale > 0 ? 1 : 0), kMaxDecimalDigits),
                0)
          : DataType{TypeId::Long};
  if (is_integral(type.id)) return cast_to(input.operands[0].sql, result);
  const bool keeps_type = is_floating(type.id) && input.dialect != Dialect::Spark;
  return cast_to(format("{}({})", input.call.name, input.operands[0].sql),
                 keeps_type ? type : result);
}

Translated sum_or_average(const RuleInput& input) {
  const Operand& operand = input.operands[0];
  const DataType& type = operand.type;
  const bool is_sum = input.call.name == "sum";
  if (type.id == TypeId::Decimal) {
    const std::string total = input.aggregate("sum", operand.sql);
    if (is_sum)
      return cast_to(total,
                     decimal_type(std::min(type.precision + 10, kMaxDecimalDigits), type.scale));
    const DataType mean = decimal_type(std::min(type.precision + 4, kMaxDecimalDigits),
                                       std::min(type.scale + 4, kMaxDecimalDigits));
    return typed(divide_decimals(total, type.scale, input.aggregate("count", operand.sql), 0, mean),
                 mean);
  }
  if (!is_numeric(type.id) && type.id != TypeId::Void) refuse(input);
  return cast_to(input.aggregate(is_sum ? "sum" : "avg", operand.sql),
                 {is_sum && is_integral(type.id) ? TypeId::Long : TypeId::Double});
}

}  // namespace

bool is_aggregate(Rule rule) { return rule == sum_or_average; }

Rule rule_for(const Expr& expr) {
  if (expr.kind == Expr::Kind::Cast) return cast;
  const size_t count = expr.args.size();
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, expr.name) != names.end();
  };
  if (count == 2 && is({"+", "-", "*", "/", "%", "div"})) return arithmetic;
  if (count == 2 && is({"[]", "element_at"})) return subscript;
  if (count == 1 &&
      is({"size", "cardinality", "array_size", "length", "char_length", "character_length"}))
    return size;
  if (count == 1 && is({"floor", "ceil", "ceiling"})) return floor_or_ceiling;
  if (count == 1 && is({"sum", "avg", "mean"})) return sum_or_average;
  if (count >= 1 && is({"||", "concat"})) return concatenate;
  const bool compares =
      comparison_named(expr.name) || (count >= 2 && is({"in"})) || (count == 3 && is({"between"}));
  const bool has_literal = std::ranges::count(expr.args, Expr::Kind::Literal, &Expr::kind) > 0;
  return compares && has_literal ? comparison : nullptr;
}

}  // namespace deltaic
