#include "base/number.h"

#include <fmt/compile.h>

#include <array>
#include <cmath>

#include "base/text.h"

namespace deltaic {
namespace {

/// One more digit fits a value below this.
constexpr Int128 kRoomForDigit = power_of_ten(kMaxDecimalDigits - 1);

template <class T>
std::string java_text(T value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  const T size = std::abs(value);
  const bool plain = size == 0 || (size >= T(1e-3) && size < T(1e7));
  std::array<char, 40> buffer{};
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  const std::string_view text(buffer.data(),
                              std::to_chars(buffer.begin(), buffer.end(), value, format).ptr);
  const size_t exponent = text.find('e');
  std::string result(text.substr(0, exponent));
  if (result.find('.') == std::string::npos) result += ".0";
  if (plain) return result;
  return fmt::format("{}E{}", result, parse_number<int>(text.substr(exponent + 1)).value_or(0));
}

}  // namespace

std::optional<Int128> rescale(Int128 unscaled, int shift) {
  for (; shift > 0 && unscaled != 0; --shift) {
    if (unscaled >= kRoomForDigit || unscaled <= -kRoomForDigit) return std::nullopt;
    unscaled *= 10;
  }
  for (; shift < 0 && unscaled != 0; ++shift) {
    if (unscaled % 10 != 0) return std::nullopt;
    unscaled /= 10;
  }
  return unscaled;
}

std::optional<Int128> parse_decimal(std::string_view text, int scale) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  Int128 digits = 0;
  int shift = scale;
  bool after_point = false;
  bool any_digit = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (is_digit(c)) {
      any_digit = true;
      if (digits < kRoomForDigit) {
        digits = (digits * 10) + (c - '0');
        shift -= after_point ? 1 : 0;
      } else if (c == '0') {
        shift += after_point ? 0 : 1;
      } else {
        return std::nullopt;
      }
    } else if (c == '.' && !after_point) {
      after_point = true;
    } else {
      const auto exponent = parse_number<int16_t>(text.substr(i + 1));
      if ((c != 'e' && c != 'E') || !exponent) return std::nullopt;
      shift += *exponent;
      break;
    }
  }
  if (!any_digit) return std::nullopt;
  return rescale(negative ? -digits : digits, shift);
}

std::string format_decimal(Int128 unscaled, int scale) {
  const auto size = unscaled < 0 ? -static_cast<UInt128>(unscaled) : static_cast<UInt128>(unscaled);
  std::string text = fmt::format(FMT_COMPILE("{}{:0{}}"), unscaled < 0 ? "-" : "", size, scale + 1);
  if (scale > 0) text.insert(text.end() - scale, '.');
  return text;
}

std::string format_like_java(double value) { return java_text(value); }
std::string format_like_java(float value) { return java_text(value); }

}  // namespace deltaic
