#pragma once

#include <compare>
#include <optional>
#include <string>
#include <variant>

#include "base/number.h"
#include "deltaic/schema.h"

namespace deltaic {

/// A non-null scalar, whose type is known from its column. Booleans, integers, dates (days),
/// timestamps (microseconds) and decimals (unscaled) are all integers.
using Value = std::variant<Int128, double, std::string>;

/// Orders as SQL does: NaN equals NaN and is above every number, and the zeros are equal.
inline std::weak_ordering compare(double left, double right) {
  if (left < right) return std::weak_ordering::less;
  if (left > right) return std::weak_ordering::greater;
  return __builtin_isnan(left) <=> __builtin_isnan(right);
}

/// Both must be of one type.
std::weak_ordering compare(const Value& left, const Value& right);

/// Whether a number held as an integer lies in the range of `type`.
bool fits(Int128 value, const DataType& type);

/// Reads the text of a partition value, a statistic or a literal. Nothing if `type` has no such
/// value. A timestamp without a zone is in UTC.
std::optional<Value> parse_value(std::string_view text, const DataType& type);

/// The form that the log uses for partition values.
std::string format_value(const Value& value, const DataType& type);

}  // namespace deltaic
