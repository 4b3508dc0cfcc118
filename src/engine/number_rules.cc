#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "base/text.h"
#include "engine/duckdb_sql.h"
#include "engine/rules.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

using fmt::format;

constexpr int kLeastAdjustedScale = 6;
constexpr int kMost32BitDigits = 9;
constexpr int kMost64BitDigits = 18;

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
  if (op == "*" && result.precision > kMost64BitDigits && result.scale == s1 + s2) {
    const auto wide = [](const Operand& side, int digits, int places) {
      return as(side, decimal_type(std::max(digits, kMost32BitDigits + 1), places));
    };
    return typed(format("deltaic_multiply({}, {}, CAST(0 AS {}))", wide(left, p1, s1),
                        wide(right, p2, s2), type_sql(result)),
                 result);
  }
  // DuckDB would stay in 64 bits, and overflow, if both operands fit them.
  const std::string first = as(
      left, decimal_type(
                result.precision > kMost64BitDigits ? std::max(p1, kMost64BitDigits + 1) : p1, s1));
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

/// Text beside a number is read as one.
Operand as_number(const Operand& operand, const Operand& other) {
  if (operand.type.id != TypeId::String || !is_numeric(other.type.id)) return operand;
  const DataType type{is_integral(other.type.id) ? TypeId::Long : TypeId::Double};
  return {cast_sql(operand, type, false).value_or(""), type, type_sql(type), operand.expr};
}

}  // namespace

Translated arithmetic(const RuleInput& input) {
  const std::string& op = input.call.name;
  const Operand left = as_number(input.operands[0], input.operands[1]);
  const Operand right = as_number(input.operands[1], input.operands[0]);
  const auto is_number = [](TypeId id) { return is_numeric(id) || id == TypeId::Void; };
  if (!is_number(left.type.id) || !is_number(right.type.id)) return time_arithmetic(input);
  const bool spark = input.dialect == Dialect::Spark;
  const auto [narrower, wider] = std::minmax(left.type.id, right.type.id);
  const bool floating = is_floating(narrower) || is_floating(wider) || wider == TypeId::Void;
  if (op == "div" && floating) refuse(input);
  if (op == "div" && wider == TypeId::Decimal) {
    const int scale = std::max(left.type.scale, right.type.scale);
    const auto whole = [&](const Operand& side) {
      return format("CAST({} * {} AS HUGEINT)", as(side, decimal_type(kMaxDecimalDigits, scale)),
                    format_decimal(power_of_ten(scale), 0));
    };
    return cast_to(format("{} // {}", whole(left), nonzero(whole(right))), {TypeId::Long});
  }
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
  const bool may_be_nan = is_floating(type.id) && !keeps_type;
  return cast_to(format(fmt::runtime(may_be_nan ? "CASE WHEN isnan({1}) THEN 0 ELSE {0}({1}) END"
                                                : "{0}({1})"),
                        input.call.name, input.operands[0].sql),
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

Translated rounding(const RuleInput& input) {
  const Operand& operand = input.operands[0];
  const Literal given = input.operands.size() > 1 ? input.operands[1].expr->literal
                                                  : Literal{{TypeId::Integer}, Int128{0}};
  if (!is_integral(given.type.id) || !given.value || !is_numeric(operand.type.id)) refuse(input);
  const auto places = static_cast<int>(
      std::clamp<Int128>(std::get<Int128>(*given.value), -kMaxDecimalDigits, kMaxDecimalDigits));
  DataType type = operand.type;
  std::string sql = format("round({}, {})", operand.sql, places);
  if (type.id == TypeId::Decimal) {
    const int whole_digits = std::max(type.precision - type.scale, -places) + 1;
    const int scale = std::clamp(places, 0, type.scale);
    type = decimal_type(std::min(whole_digits + scale, kMaxDecimalDigits), scale);
  } else if (is_floating(type.id) && input.dialect == Dialect::Spark) {
    // Spark rounds the digits that a number prints as, which matters only near a tie.
    const std::string real = as(operand, {TypeId::Double});
    sql = format(
        "CASE WHEN abs({0}) < 1e15 AND abs(abs({0} * 1e{1}) % 1 - 0.5) < 1e-3 THEN "
        "CAST(CAST(round(CAST(deltaic_real_text({0}) AS DECIMAL(38,22)), {1}) AS VARCHAR) AS "
        "DOUBLE) ELSE round({0}, {1}) END",
        real, places);
  }
  return cast_to(sql, type);
}

}  // namespace deltaic
