#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "base/number.h"
#include "files/byte_mask.h"

namespace deltaic {

/// A number as programs write it: perhaps a minus, then digits that fit 64 bits, with perhaps a
/// point between two of them. It is read without a branch for each digit.
class SimpleNumber {
 public:
  static constexpr int kMostDigits = 19;

  /// The text needs `kSlack`.
  explicit SimpleNumber(std::string_view text) {
    if (text.empty() || text.size() > kMostDigits + 2) return;
    is_negative_ = text[0] == '-';
    text.remove_prefix(is_negative_ ? 1 : 0);
    digits_ = text.data();
    const auto size = static_cast<int>(text.size());
    const uint64_t others =
        byte_mask<32>(digits_, [](auto c) { return (c < '0') | (c > '9'); }) | (1U << size);
    whole_ = std::countr_zero(others);
    if (whole_ == size) {
      is_valid_ = whole_ > 0 && whole_ < kMostDigits;
    } else {
      places_ = size - whole_ - 1;
      is_valid_ = whole_ > 0 && places_ > 0 && size <= kMostDigits + 1 && digits_[whole_] == '.' &&
                  std::countr_zero(others & (others - 1)) == size;
    }
  }

  /// Whether the text is such a number. Nothing else holds otherwise.
  explicit operator bool() const { return is_valid_; }

  [[nodiscard]] bool is_negative() const { return is_negative_; }
  [[nodiscard]] bool starts_with_zero() const { return digits_[0] == '0'; }
  [[nodiscard]] int whole_digits() const { return whole_; }
  [[nodiscard]] int places() const { return places_; }

  /// The digits without the sign and the point.
  [[nodiscard]] uint64_t unscaled() const {
    return extend(extend(0, digits_, whole_), digits_ + whole_ + 1, places_);
  }

  static uint64_t ten_to(int exponent) {
    static constexpr auto kPowers = [] {
      std::array<uint64_t, kMostDigits + 1> powers{};
      for (int i = 0; i <= kMostDigits; ++i) powers[i] = static_cast<uint64_t>(power_of_ten(i));
      return powers;
    }();
    return kPowers[exponent];
  }

 private:
  /// The number that `value` becomes if `count` digits are written after it.
  static uint64_t extend(uint64_t value, const char* digits, int count) {
    for (; count > 0; count -= 8, digits += 8) {
      const int taken = std::min(count, 8);
      uint64_t lanes = (load<uint64_t>(digits) << (64 - (8 * taken))) & 0x0F0F0F0F0F0F0F0FU;
      lanes = ((lanes * 10) + (lanes >> 8U)) & 0x00FF00FF00FF00FFU;
      lanes = ((lanes * 100) + (lanes >> 16U)) & 0x0000FFFF0000FFFFU;
      value = (value * ten_to(taken)) + static_cast<uint32_t>((lanes * 10'000) + (lanes >> 32U));
    }
    return value;
  }

  const char* digits_ = nullptr;
  int whole_ = 0;
  int places_ = 0;
  bool is_negative_ = false;
  bool is_valid_ = false;
};

}  // namespace deltaic
