#include "protocol/value.h"

#include <limits>

#include "base/calendar.h"
#include "base/text.h"

namespace deltaic {
namespace {

template <class T>
bool in_range_of(Int128 value) {
  return value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max();
}

std::optional<Int128> parse_integer(std::string_view text, const DataType& type) {
  switch (type.id) {
    case TypeId::Boolean:
      if (equals_ignoring_case(text, "true")) return 1;
      if (equals_ignoring_case(text, "false")) return 0;
      return std::nullopt;
    case TypeId::Date:
      return parse_date(text);
    case TypeId::Timestamp:
    case TypeId::TimestampNtz: {
      const auto time = parse_timestamp(text);
      if (!time || !time->exact) return std::nullopt;
      return time->micros;
    }
    default:
      return parse_decimal(text, type.scale);
  }
}

}  // namespace

std::weak_ordering compare(const Value& left, const Value& right) {
  if (const auto* number = std::get_if<Int128>(&left)) return *number <=> std::get<Int128>(right);
  if (const auto* real = std::get_if<double>(&left)) return compare(*real, std::get<double>(right));
  return std::get<std::string>(left) <=> std::get<std::string>(right);
}

bool fits(Int128 value, const DataType& type) {
  switch (type.id) {
    case TypeId::Boolean:
      return value == 0 || value == 1;
    case TypeId::Byte:
      return in_range_of<int8_t>(value);
    case TypeId::Short:
      return in_range_of<int16_t>(value);
    case TypeId::Integer:
    case TypeId::Date:
      return in_range_of<int32_t>(value);
    case TypeId::Long:
    case TypeId::Timestamp:
    case TypeId::TimestampNtz:
      return in_range_of<int64_t>(value);
    case TypeId::Decimal: {
      const Int128 limit = power_of_ten(type.precision);
      return value > -limit && value < limit;
    }
    default:
      return false;
  }
}

std::optional<Value> parse_value(std::string_view text, const DataType& type) {
  switch (type.id) {
    case TypeId::String:
    case TypeId::Binary:
      return std::string(text);
    case TypeId::Float:
      if (const auto value = parse_number<float>(text)) return double{*value};
      return std::nullopt;
    case TypeId::Double:
      return parse_number<double>(text);
    default:
      if (const auto value = parse_integer(text, type); value && fits(*value, type)) return *value;
      return std::nullopt;
  }
}

std::string format_value(const Value& value, const DataType& type) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* real = std::get_if<double>(&value)) {
    return type.id == TypeId::Float ? format_like_java(static_cast<float>(*real))
                                    : format_like_java(*real);
  }
  const Int128 number = std::get<Int128>(value);
  const auto ticks = static_cast<int64_t>(number);
  switch (type.id) {
    case TypeId::Boolean:
      return number != 0 ? "true" : "false";
    case TypeId::Date:
      return format_date(ticks);
    case TypeId::Timestamp:
      return format_timestamp(ticks, 'T', Fraction::Micros) + 'Z';
    case TypeId::TimestampNtz:
      return format_timestamp(ticks, ' ', Fraction::Micros);
    default:
      return format_decimal(number, type.scale);
  }
}

}  // namespace deltaic
