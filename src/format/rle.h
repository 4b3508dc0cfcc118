#pragma once

// Parquet's hybrid of run-length encoding and bit-packing. Every input and output needs `kSlack`.

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/scratch.h"

namespace deltaic {

constexpr size_t kMaxVarintBytes = 10;

/// Returns the end of what it wrote.
inline uint8_t* put_varint(uint8_t* out, uint64_t value) {
  for (; value >= 0x80; value >>= 7U) *out++ = static_cast<uint8_t>(value | 0x80U);
  *out++ = static_cast<uint8_t>(value);
  return out;
}

/// Zero if the input has ended.
inline uint64_t take_varint(std::span<const uint8_t>& in) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 35 && !in.empty(); shift += 7) {
    const uint8_t next = in.front();
    in = in.subspan(1);
    value |= uint64_t{next & 0x7FU} << shift;
    if (next < 0x80) return value;
  }
  return 0;
}

/// Decodes `count` values of `width` bits. T is uint8_t or uint32_t.
template <class T>
void decode_rle(std::span<const uint8_t> encoded, unsigned width, size_t count, T* out);

template <class T>
void encode_rle(std::span<const T> values, unsigned width, Scratch<uint8_t>& out);

void encode_run(uint32_t value, size_t count, unsigned width, Scratch<uint8_t>& out);

/// Whether `encoded`, of one-bit values, starts with a run of at least `count` ones.
bool starts_with_ones(std::span<const uint8_t> encoded, size_t count);

/// Between one byte and one bit for each value.
void pack_bits(const uint8_t* bytes, size_t count, uint8_t* bits);
void unpack_bits(const uint8_t* bits, size_t count, uint8_t* bytes);

}  // namespace deltaic
