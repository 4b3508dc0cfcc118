#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "base/scratch.h"

namespace deltaic {

/// The wanted rows that lie in one page: `count` from `first`, or `picked[i] + first`.
struct PageRows {
  int64_t first;
  size_t count;
  const uint32_t* picked;
};

/// Which rows of a page have a value, and how many values come before each.
class Presence {
 public:
  /// `flags` has a 1 for each row with a value. Returns their number.
  size_t assign(std::span<const uint8_t> flags);

  [[nodiscard]] uint64_t word(size_t index) const { return words_[index]; }

  [[nodiscard]] size_t values_before(size_t row) const {
    return before_[row / 64] + std::popcount(words_[row / 64] & ((uint64_t{1} << (row % 64)) - 1));
  }

 private:
  Scratch<uint64_t> words_;
  Scratch<uint32_t> before_;  ///< Each word.
};

/// A decoded page. Its n-th value is `values[slots[n]]`, or `values[n]` without slots.
struct PageContent {
  const uint8_t* values;
  const uint32_t* slots = nullptr;
  const Presence* presence = nullptr;  ///< Null if every row has a value.
};

/// Copies each row's value, of 1, 2, 4, 8 or 16 bytes. A null gets zeros or the page's first value,
/// which must exist.
void gather(const PageContent& page, size_t width, const PageRows& rows, uint8_t* out);

}  // namespace deltaic
