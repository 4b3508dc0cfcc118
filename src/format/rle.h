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
