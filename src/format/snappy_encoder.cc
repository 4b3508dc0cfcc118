#include "format/snappy_encoder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/vectorize.h"
#include "format/rle.h"

namespace deltaic {
namespace {

constexpr size_t kLongestPrefix = kMaxVarintBytes + 5;
constexpr size_t kWordBytes = sizeof(uint64_t);

// The shortest form of a copy has two bytes, and these limits.
constexpr size_t kShortestCopy = 4;
constexpr size_t kMostWordsBack = 2047 / kWordBytes;

constexpr unsigned kSlotBits = 10;

uint8_t* put_prefix(uint8_t* at, size_t block_size, size_t literal_size) {
  constexpr uint8_t kLiteralWithFourLengthBytes = 63U << 2U;
  at = put_varint(at, block_size);
  *at++ = kLiteralWithFourLengthBytes;
  store(at, static_cast<uint32_t>(literal_size - 1));
  return at + 4;
}

/// Words that differ only in their two low bytes share a slot.
size_t slot_of(uint64_t word) {
  return ((word >> 16U) * 0x9E3779B97F4A7C15ULL) >> (64 - kSlotBits);
}

/// Encodes all words but the first, each as a literal of at least one byte and then a copy.
DELTAIC_VECTORIZED uint8_t* put_words(const uint8_t* words, size_t count, uint8_t* out) {
  const auto word_at = [words](size_t i) { return load<uint64_t>(words + (i * kWordBytes)); };
  std::array<uint32_t, size_t{1} << kSlotBits> latest{};
  for (size_t i = 1; i < count; ++i) {
    const uint64_t word = word_at(i);
    const size_t similar = std::exchange(latest[slot_of(word)], static_cast<uint32_t>(i));
    const size_t back = std::min(i - similar, kMostWordsBack);
    const uint64_t from_similar = word ^ word_at(i - back);
    const uint64_t from_last = word ^ word_at(i - 1);
    const size_t literal_size = (std::bit_width(std::min(from_similar, from_last) | 1U) + 7U) / 8;
    store(out + 1, word);
    if (literal_size > kWordBytes - kShortestCopy) [[unlikely]] {
      *out = (kWordBytes - 1) << 2U;
      out += 1 + kWordBytes;
      continue;
    }
    // A mask, since random data would defeat a branch.
    const size_t offset =
        kWordBytes * (1 + ((back - 1) & -static_cast<size_t>(from_similar < from_last)));
    const size_t copy_tag =
        1U | ((kWordBytes - literal_size - kShortestCopy) << 2U) | ((offset >> 8U) << 5U);
    *out = static_cast<uint8_t>((literal_size - 1) << 2U);
    store(out + 1 + literal_size, static_cast<uint16_t>(copy_tag | (offset << 8U)));
    out += literal_size + 3;
  }
  return out;
}

}  // namespace

std::string snappy_literal_prefix(size_t size) {
  std::array<uint8_t, kLongestPrefix> bytes{};
  return {bytes.data(), put_prefix(bytes.data(), size, size)};
}

void snappy_by_words(std::span<const uint8_t> input, size_t words, Scratch<uint8_t>& out) {
  const auto through_first = input.first(input.size() - ((words - 1) * kWordBytes));
  out.clear();
  uint8_t* at = out.resize(kLongestPrefix + input.size() + words);
  at = std::ranges::copy(through_first, put_prefix(at, input.size(), through_first.size())).out;
  at = put_words(through_first.last(kWordBytes).data(), words, at);
  out.resize(at - out.data());
}

}  // namespace deltaic
