#pragma once

// The non-null values of the page being written, gathered from Arrow arrays into one place. Both
// classes give the chunk encoder the same operations.

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>

#include <cmath>

#include "base/fail.h"
#include "base/vectorize.h"
#include "format/rle.h"
#include "format/shredder.h"
#include "protocol/statistics.h"

namespace deltaic {

constexpr uint64_t mix_bits(uint64_t bits) {
  const UInt128 product = UInt128{bits} * 0x9E3779B97F4A7C15ULL;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64U);
}

template <class T>
DELTAIC_VECTORIZED std::pair<T, T> lowest_and_highest(std::span<const T> values) {
  T low = values[0];
  T high = values[0];
  for (const T value : values) {
    low = value < low ? value : low;
    high = value > high ? value : high;
  }
  return {low, high};
}

/// Compares floats as integers, which vectorises and puts NaN beyond the infinities.
template <class Real, class Bits>
DELTAIC_VECTORIZED std::pair<Real, Real> lowest_and_highest_real(std::span<const Bits> values) {
  constexpr Bits kMagnitude = std::numeric_limits<Bits>::max();
  const auto ordered = [](Bits bits) { return bits < 0 ? bits ^ kMagnitude : bits; };
  Bits low = kMagnitude;
  Bits high = std::numeric_limits<Bits>::min();
  for (const Bits value : values) {
    low = std::min(low, ordered(value));
    high = std::max(high, ordered(value));
  }
  return {std::bit_cast<Real>(ordered(low)), std::bit_cast<Real>(ordered(high))};
}

/// Values that Arrow holds as `Source` and Parquet as `Stored`. Floats are stored as their bits,
/// and booleans as a byte each until they are encoded.
template <class Source, class Stored>
class FixedValues {
 public:
  using Item = Stored;
  static constexpr bool kIsBoolean = std::same_as<Source, bool>;

  explicit FixedValues(const DataType& type)
      : width_(type.id == TypeId::Decimal ? stored_decimal_bytes(type.precision) : sizeof(Stored)) {
  }

  [[nodiscard]] size_t size() const { return values_.size(); }
  [[nodiscard]] size_t plain_bytes() const { return values_.size() * width_; }
  [[nodiscard]] Item operator[](size_t index) const { return values_[index]; }
  void prefetch(size_t index) const { __builtin_prefetch(&values_[index]); }
  void clear() { values_.clear(); }
  void push_back(Item value) { values_.push_back(value); }

  static bool equal(Item left, Item right) { return left == right; }

  static uint64_t hash(Item value) {
    if constexpr (sizeof(Item) > 8)
      value ^= static_cast<Item>(mix_bits(static_cast<uint64_t>(value >> 64U)));
    return mix_bits(static_cast<uint64_t>(value));
  }

  void gather(const LeafValues& from) {
    const Positions positions = from.positions;
    if (positions.count == 0) return;
    Stored* out = values_.extend(positions.count);
    const uint8_t* data = from.array->buffers[1]->data();
    const auto offset = static_cast<size_t>(from.array->offset);
    const auto at = [=](size_t row) {
      if constexpr (kIsBoolean) {
        return static_cast<Stored>(arrow::bit_util::GetBit(data, offset + row));
      } else if constexpr (std::floating_point<Source>) {
        return load<Stored>(data + ((offset + row) * sizeof(Source)));
      } else {
        const auto value = load<Source>(data + ((offset + row) * sizeof(Source)));
        // A decimal beyond its precision saturates, which the check of its bounds then catches.
        const auto stored = static_cast<Stored>(value);
        return stored == value ? stored : std::numeric_limits<Stored>::max();
      }
    };
    if (positions.picked != nullptr) {
      for (size_t i = 0; i < positions.count; ++i) out[i] = at(positions.picked[i]);
    } else {
      for (size_t i = 0; i < positions.count; ++i) out[i] = at(positions.first + i);
    }
  }

  /// The maximum is NaN if any value is.
  [[nodiscard]] ColumnStatistics bounds() const {
    if (values_.empty()) return {};
    if constexpr (std::floating_point<Source>) {
      const auto [low, high] = lowest_and_highest_real<Source, Stored>(values_.span());
      // A NaN with its sign set hides the true minimum.
      if (std::isnan(low) && std::signbit(low)) return {-HUGE_VAL, double{low}};
      return {double{low}, double{high}};
    } else {
      const auto [low, high] = lowest_and_highest<Stored>(values_.span());
      return {Int128{low}, Int128{high}};
    }
  }

  void encode_plain(Scratch<uint8_t>& out) const {
    if constexpr (kIsBoolean) {
      pack_bits(values_.data(), size(), out.extend((size() + 7) / 8));
    } else if constexpr (sizeof(Stored) > 8) {
      uint8_t* at = out.extend(plain_bytes());
      for (const Stored value : values_.span()) {
        const UInt128 leading = static_cast<UInt128>(value) << (128 - (8 * width_));
        store(at, __builtin_bswap64(static_cast<uint64_t>(leading >> 64U)));
        store(at + 8, __builtin_bswap64(static_cast<uint64_t>(leading)));
        at += width_;
      }
    } else if (!values_.empty()) {
      std::memcpy(out.extend(plain_bytes()), values_.data(), plain_bytes());
    }
  }

 private:
  size_t width_;
  Scratch<Stored> values_;
};

/// Strings or binaries, kept PLAIN-encoded. The slack behind them lets every one be read in words.
class StringValues {
 public:
  using Item = std::string_view;
  static constexpr bool kIsBoolean = false;

  explicit StringValues(const DataType& /*type*/) {}

  [[nodiscard]] size_t size() const { return starts_.size(); }
  [[nodiscard]] size_t plain_bytes() const { return bytes_.size(); }

  [[nodiscard]] Item operator[](size_t index) const {
    const uint8_t* start = &bytes_[starts_[index]];
    return {reinterpret_cast<const char*>(start + 4), load<uint32_t>(start)};
  }

  void prefetch(size_t index) const { __builtin_prefetch(&bytes_[starts_[index]]); }

  void clear() {
    bytes_.clear();
    starts_.clear();
  }

  void push_back(Item value) {
    starts_.push_back(static_cast<uint32_t>(bytes_.size()));
    uint8_t* out = bytes_.extend(4 + value.size());
    store(out, static_cast<uint32_t>(value.size()));
    std::memcpy(out + 4, value.data(), value.size());
  }

  static bool equal(Item left, Item right) {
    if (left.size() > kHeadBytes || left.size() != right.size()) return left == right;
    const Head one = head_of(left);
    const Head other = head_of(right);
    return ((one[0] ^ other[0]) | (one[1] ^ other[1]) | (one[2] ^ other[2]) |
            (one[3] ^ other[3])) == 0;
  }

  static uint64_t hash(Item value) {
    const Head head = head_of(value);
    uint64_t state = mix_bits(mix_bits(head[0] + value.size()) ^ head[1]) ^
                     mix_bits(mix_bits(head[2]) - head[3]);
    for (size_t at = kHeadBytes; at < value.size(); at += 8)
      state = mix_bits(state ^ word_at(value, at));
    return state;
  }

  void gather(const LeafValues& from);
  [[nodiscard]] ColumnStatistics bounds() const;
  [[nodiscard]] bool is_utf8() const;

  void encode_plain(Scratch<uint8_t>& out) const {
    std::copy_n(bytes_.data(), bytes_.size(), out.extend(bytes_.size()));
  }

 private:
  static constexpr size_t kHeadBytes = 32;
  using Head = std::array<uint64_t, kHeadBytes / 8>;

  /// The first bytes, with zeros for those past the end. No branch depends on the length.
  static Head head_of(Item value) {
    static constexpr std::array<int64_t, 8> kOnesThenZeros = {-1, -1, -1, -1};
    const char* mask =
        reinterpret_cast<const char*>(&kOnesThenZeros[4]) - std::min(value.size(), kHeadBytes);
    Head head{};
    for (size_t i = 0; i < head.size(); ++i)
      head[i] = load<uint64_t>(value.data() + (8 * i)) & load<uint64_t>(mask + (8 * i));
    return head;
  }

  /// Eight bytes from `at`, with zeros for those past the end.
  static uint64_t word_at(Item value, size_t at) {
    const size_t left = value.size() - at;
    const uint64_t mask = left >= 8 ? ~uint64_t{0} : (uint64_t{1} << (8 * left)) - 1;
    return load<uint64_t>(value.data() + at) & mask;
  }

  template <class Locate>
  void gather_with(const Positions& positions, Locate locate);

  Scratch<uint8_t> bytes_;
  Scratch<uint32_t> starts_;
};

}  // namespace deltaic
