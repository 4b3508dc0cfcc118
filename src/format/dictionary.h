#pragma once

#include <array>
#include <cmath>

#include "format/page_values.h"

namespace deltaic {

/// The distinct values of a column chunk, numbered in order of arrival.
template <class Values>
class Dictionary {
 public:
  explicit Dictionary(const DataType& type) : entries_(type) { rebuild(kInitialSlots); }

  [[nodiscard]] const Values& entries() const { return entries_; }

  /// Writes the numbers of `values[first]` to `values[end - 1]` at the same places in `numbers`.
  void number(const Values& values, size_t first, size_t end, uint32_t* numbers) {
    seen_ += end - first;
    // Stage by stage, so that the cache misses of a large table overlap.
    std::array<uint64_t, 128> hashes{};
    for (; first < end; first += hashes.size()) {
      const size_t count = std::min(hashes.size(), end - first);
      for (size_t i = 0; i < count; ++i) {
        hashes[i] = Values::hash(values[first + i]);
        __builtin_prefetch(&slots_[hashes[i] & mask_]);
      }
      for (size_t i = 0; i < count && mask_ > kMostCachedSlots; ++i) {
        const uint32_t number = slots_[hashes[i] & mask_];
        entries_.prefetch(number != kFree ? number : 0);
      }
      for (size_t i = 0; i < count; ++i) numbers[first + i] = find(values[first + i], hashes[i]);
    }
  }

  /// Whether a chunk of `total` values like those seen is smaller with a dictionary, and the
  /// dictionary stays within `max_bytes`.
  [[nodiscard]] bool pays(size_t total, size_t max_bytes) const {
    if (entries_.size() == 0) return true;
    const auto seen = static_cast<double>(seen_);
    const auto distinct = static_cast<double>(entries_.size());
    const double rows = std::max(static_cast<double>(total), seen);
    // Drawing n times from d values gives about n²/2d repeats. Where they abound, assume linear
    // growth no longer, and let the size limit catch a dictionary that keeps growing.
    double expected = distinct;
    if (distinct > seen / 2) {
      const double population = seen * seen / (2 * std::max(seen - distinct, 0.5));
      expected = std::max(distinct, -population * std::expm1(-rows / population));
    }
    const double width = static_cast<double>(entries_.plain_bytes()) / distinct;
    const double encoded = (expected * width) + (rows * std::log2(expected + 1) / 8);
    return expected * width <= static_cast<double>(max_bytes) && encoded < rows * width;
  }

 private:
  static constexpr uint32_t kFree = ~uint32_t{0};
  static constexpr size_t kInitialSlots = 256;
  static constexpr size_t kMostCachedSlots = 32 << 10;

  uint32_t find(Values::Item value, uint64_t hash) {
    size_t slot = hash & mask_;
    while (slots_[slot] != kFree && !Values::equal(entries_[slots_[slot]], value))
      slot = (slot + 1) & mask_;
    return slots_[slot] != kFree ? slots_[slot] : insert(value, slot);
  }

  /// Small tables are kept sparse, since a collision costs a mispredicted branch.
  [[nodiscard]] bool is_crowded() const {
    return entries_.size() * (mask_ < (size_t{1} << 16U) ? 16 : 4) > mask_;
  }

  [[gnu::noinline]] uint32_t insert(Values::Item value, size_t slot) {
    const auto number = static_cast<uint32_t>(entries_.size());
    slots_[slot] = number;
    entries_.push_back(value);
    if (is_crowded()) rebuild(4 * (mask_ + 1));
    return number;
  }

  void rebuild(size_t slot_count) {
    mask_ = slot_count - 1;
    slots_.clear();
    std::fill_n(slots_.resize(slot_count), slot_count, kFree);
    for (size_t number = 0; number < entries_.size(); ++number) {
      size_t slot = Values::hash(entries_[number]) & mask_;
      while (slots_[slot] != kFree) slot = (slot + 1) & mask_;
      slots_[slot] = static_cast<uint32_t>(number);
    }
  }

  Values entries_;
  Scratch<uint32_t> slots_;
  size_t mask_ = 0;
  size_t seen_ = 0;
};

}  // namespace deltaic
