#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace deltaic {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

/// A decimal in Arrow memory from another library, which need only be aligned to eight bytes.
struct [[gnu::packed]] UnalignedInt128 {
  Int128 value;
  operator Int128() const { return value; }
};

constexpr int kMaxDecimalDigits = 38;

constexpr Int128 power_of_ten(int exponent) {
  Int128 result = 1;
  for (int i = 0; i < exponent; ++i) result *= 10;
  return result;
}

/// The number of decimal digits, which is 1 for zero.
constexpr int digits_of(Int128 value) {
  int digits = 1;
  while ((value /= 10) != 0) ++digits;
  return digits;
}

/// `unscaled` with `shift` more (or fewer) decimal places, if no digit is lost and 38 suffice.
std::optional<Int128> rescale(Int128 unscaled, int shift);

/// The number times 10^scale, if that is a whole number. Accepts an exponent.
std::optional<Int128> parse_decimal(std::string_view text, int scale);
std::string format_decimal(Int128 unscaled, int scale);

/// The shortest text that reads back the same, laid out as Java does: 1.0, 1.0E10, NaN, Infinity.
std::string format_like_java(double value);
std::string format_like_java(float value);

}  // namespace deltaic
