#include "format/snappy.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/vectorize.h"
#include "format/rle.h"

namespace deltaic {
namespace {

enum Element : uint8_t { kLiteral, kNearCopy, kCopy, kFarCopy };

constexpr size_t kLongestShort = 32;
constexpr size_t kLongestCopy = 64;
constexpr size_t kLongestShortLiteral = 60;

using Bytes16 = std::array<uint8_t, 16>;

/// May write up to `kLongestCopy` bytes, whatever the size.
void copy_earlier(uint8_t* out, size_t offset, size_t size) {
  const uint8_t* from = out - offset;
  if (offset >= 16) {
    for (size_t at = 0; at < kLongestCopy; at += 16) store(out + at, load<Bytes16>(from + at));
  } else if (offset >= 8) {
    for (size_t at = 0; at < size; at += 8) store(out + at, load<uint64_t>(from + at));
  } else {
    // A short period is spread over a word, which is stored at whole periods.
    uint64_t word = load<uint64_t>(from) & ((uint64_t{1} << (8 * offset)) - 1);
    for (size_t filled = offset; filled < 8; filled *= 2) word |= word << (8 * filled);
    constexpr std::array<uint8_t, 8> kStep = {0, 8, 8, 6, 8, 5, 6, 7};
    for (size_t at = 0; at < size; at += kStep[offset]) store(out + at, word);
  }
}

/// What a tag says about its element, if that is short enough to be copied in one step.
struct ShortElement {
  uint16_t offset_mask;  ///< For the two bytes after the tag.
  uint16_t offset_high;
  uint32_t size;  ///< Above any offset, for other elements.
};

constexpr auto kShortElements = [] {
  std::array<ShortElement, 256> elements{};
  for (unsigned tag = 0; tag < elements.size(); ++tag) {
    const unsigned kind = tag & 3U;
    ShortElement& element = elements[tag];
    element.size = kind == kNearCopy ? ((tag >> 2U) & 7U) + 4 : (tag >> 2U) + 1;
    if (element.size > kLongestShort || kind == kFarCopy) element.size = 1U << 16U;
    element.offset_mask = kind == kCopy ? 0xFFFF : 0;
    if (kind == kNearCopy) element.offset_mask = 0xFF;
    element.offset_high = kind == kNearCopy ? (tag >> 5U) << 8U : 0;
    // So that a literal passes the same checks as a copy.
    if (kind == kLiteral) element.offset_high = kLongestShort;
  }
  return elements;
}();

constexpr ptrdiff_t kWindow = 512;

/// The length that an element would have if it started at each byte. Finding the next element is
/// then one load, which is what limits the speed.
DELTAIC_VECTORIZED void measure_elements(const uint8_t* __restrict in,
                                         uint8_t* __restrict lengths) {
  for (ptrdiff_t i = 0; i < kWindow; ++i) {
    const uint8_t kind = in[i] & 3U;
    lengths[i] = kind == kLiteral ? (in[i] >> 2U) + 2 : kind + 1;
  }
}

class Decoder {
 public:
  Decoder(std::span<const uint8_t> input, std::span<uint8_t> output)
      : in_(input.data()),
        in_end_(in_ + input.size()),
        begin_(output.data()),
        out_(begin_),
        out_end_(out_ + output.size()) {}

  bool run() {
    while (in_end_ - in_ >= kWindow && out_ < out_end_) {
      if (!decode_window()) return false;
    }
    while (in_ < in_end_ && out_ < out_end_) {
      if (!decode_element()) return false;
    }
    return in_ == in_end_ && out_ == out_end_;
  }

 private:
  bool decode_window() {
    std::array<uint8_t, kWindow> lengths{};
    const uint8_t* const window = in_;
    uint8_t* const begin = begin_;
    uint8_t* const end = out_end_;
    uint8_t* out = out_;
    measure_elements(window, lengths.data());
    ptrdiff_t at = 0;
    while (at < kWindow && out < end) {
      const uint8_t* in = window + at;
      const ShortElement& element = kShortElements[*in];
      const size_t size = element.size;
      const size_t offset = (load<uint16_t>(in + 1) & element.offset_mask) | element.offset_high;
      if (offset < size || offset > static_cast<size_t>(out - begin)) [[unlikely]] {
        in_ = in;
        out_ = out;
        if (!decode_element()) return false;
        at = in_ - window;
        out = out_;
        continue;
      }
      const uint8_t* literal = in + 1;
      const uint8_t* earlier = out - offset;
      // Keeps the choice a conditional move.
      asm("" : "+r"(literal), "+r"(earlier));
      const uint8_t* from = (*in & 3U) == kLiteral ? literal : earlier;
      store(out, load<std::array<uint8_t, kLongestShort>>(from));
      out += size;
      at += lengths[at];
    }
    in_ = window + at;
    out_ = out;
    return true;
  }

  /// A short element may pass either end, into the slack, which ends the loops and fails the block.
  bool decode_element() {
    const size_t tag = *in_++;
    const size_t kind = tag & 3U;
    const auto take = [&](size_t bytes) {
      return load<uint64_t>(std::exchange(in_, in_ + bytes)) & ((uint64_t{1} << (8 * bytes)) - 1);
    };
    size_t size = (tag >> 2U) + 1;
    if (kind == kLiteral) {
      if (size > kLongestShortLiteral) size = take(size - kLongestShortLiteral) + 1;
      if (static_cast<ptrdiff_t>(size) > std::min(in_end_ - in_, out_end_ - out_)) return false;
      std::memcpy(out_, std::exchange(in_, in_ + size), size);
    } else {
      const size_t offset =
          take(kind == kFarCopy ? 4 : kind) | (kind == kNearCopy ? (tag >> 5U) << 8U : 0);
      if (kind == kNearCopy) size = ((tag >> 2U) & 7U) + 4;
      if (offset - 1 >= static_cast<size_t>(out_ - begin_)) return false;
      copy_earlier(out_, offset, size);
    }
    out_ += size;
    return true;
  }

  const uint8_t* in_;
  const uint8_t* in_end_;
  uint8_t* begin_;
  uint8_t* out_;
  uint8_t* out_end_;
};

}  // namespace

bool snappy_decompress(std::span<const uint8_t> input, std::span<uint8_t> output) {
  return take_varint(input) == output.size() && Decoder(input, output).run();
}

}  // namespace deltaic
