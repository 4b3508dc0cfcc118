#include "format/snappy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "base/vectorize.h"
#include "format/rle.h"

namespace deltaic {
namespace {

enum Element : uint8_t { kLiteral, kNearCopy, kCopy, kFarCopy };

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

// Most of a block is short sequences: a literal, which may be absent, and then a copy. Each is
// decoded without a branch, by one store that the next can load from at once.
constexpr size_t kLongestSequence = 32;
constexpr size_t kLongestSequenceLiteral = 16;
constexpr ptrdiff_t kWindow = 512;

struct CopyTag {
  uint16_t offset_mask = 0;  ///< For the two bytes after the tag.
  uint16_t offset_high = 0;
  uint32_t size = kLongestCopy;  ///< Other elements count as too long for a sequence.
};

constexpr auto kCopyTags = [] {
  std::array<CopyTag, 256> tags{};
  for (unsigned tag = 0; tag < tags.size(); ++tag) {
    if ((tag & 3U) == kCopy) tags[tag] = {0xFFFF, 0, (tag >> 2U) + 1};
    if ((tag & 3U) == kNearCopy)
      tags[tag] = {0xFF, static_cast<uint16_t>((tag >> 5U) << 8U), ((tag >> 2U) & 7U) + 4};
  }
  return tags;
}();

constexpr auto kLiteralMasks = [] {
  std::array<std::array<uint8_t, kLongestSequence>, kLongestSequenceLiteral + 1> masks{};
  for (size_t size = 0; size < masks.size(); ++size) std::fill_n(masks[size].begin(), size, 0xFF);
  return masks;
}();

using Lanes [[gnu::vector_size(16)]] = uint8_t;

/// For each lane, the byte of `bytes` that its index, below 32, names.
[[gnu::always_inline]] inline Lanes pick(const uint8_t* bytes, Lanes indexes) {
#ifdef __clang__
  const auto is_low = std::bit_cast<Lanes>(indexes < 16);
  return (__builtin_shufflevector(load<Lanes>(bytes), indexes) & is_low) |
         (__builtin_shufflevector(load<Lanes>(bytes + 16), indexes) & ~is_low);
#else
  return __builtin_shuffle(load<Lanes>(bytes), load<Lanes>(bytes + 16), indexes);
#endif
}

/// The sequence that would start at each byte of a window. Finding the next one is then one load,
/// which is what limits the speed.
struct Sequences {
  [[gnu::always_inline]] explicit Sequences(const uint8_t* in) {
    constexpr Lanes kLane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    for (ptrdiff_t at = 0; at < kWindow; at += sizeof(Lanes)) {
      const auto tags = load<Lanes>(in + at);
      const auto is_literal = std::bit_cast<Lanes>((tags & 0xC3) == 0);
      const Lanes sizes = ((tags >> 2) + 1) & is_literal;
      const Lanes starts = sizes - is_literal;
      const Lanes copies =
          (pick(in + at + 2, kLane + ((tags >> 2) & 15)) & is_literal) | (tags & ~is_literal);
      store(&literal_sizes[at], sizes);
      store(&copy_starts[at], starts);
      store(&lengths[at], starts + (copies & 3) + 1);
    }
  }

  std::array<uint8_t, kWindow> literal_sizes;
  std::array<uint8_t, kWindow> copy_starts;
  std::array<uint8_t, kWindow> lengths;
};

constexpr ptrdiff_t kWordBytes = 8;
constexpr size_t kShortRun = 3;

/// How a step reads as a word, by the size of its literal less one.
struct Step {
  uint64_t tag_mask;
  uint64_t tags;
  uint64_t literal_mask;
  uint64_t length;
};

constexpr auto kSteps = [] {
  std::array<Step, 4> steps{};
  for (uint64_t size = 1; size <= steps.size(); ++size) {
    const uint64_t copy = kNearCopy | ((4 - size) << 2U) | (uint64_t{kWordBytes} << 8U);
    const uint64_t shift = 8 * (size + 1);
    steps[size - 1] = {0xFFU | (uint64_t{0xFFFF} << shift), ((size - 1) << 2U) | (copy << shift),
                       (uint64_t{1} << (8 * size)) - 1, size + 3};
  }
  return steps;
}();

class Decoder {
 public:
  Decoder(std::span<const uint8_t> input, std::span<uint8_t> output)
      : in_(input.data()),
        in_end_(in_ + input.size()),
        begin_(output.data()),
        out_(begin_),
        out_end_(out_ + output.size()) {}

  bool run() {
    while (has_window() && has_more()) {
      const bool is_in_run = decode_steps() >= kShortRun;
      if (!(is_in_run || !has_window() ? decode_sequence() : decode_window())) return false;
    }
    while (has_more()) {
      if (!decode_element()) return false;
    }
    return in_ == in_end_ && out_ == out_end_;
  }

 private:
  [[nodiscard]] bool has_more() const { return in_ < in_end_ && out_ < out_end_; }

  /// The window's last sequence must end within the input.
  [[nodiscard]] bool has_window() const {
    return std::cmp_greater_equal(in_end_ - in_, kWindow + kLongestSequence);
  }

  /// Rising keys and times are runs of steps: a literal of a word's low bytes, and a copy of the
  /// rest from the word before. Returns how many it has decoded.
  size_t decode_steps() {
    if (out_ - begin_ < kWordBytes) return 0;
    const uint8_t* in = in_;
    uint8_t* out = out_;
    // No step takes more bytes than it gives.
    const uint8_t* const end = out + std::min(out_end_ - out, in_end_ - in) - kWordBytes;
    for (auto word = load<uint64_t>(out - kWordBytes); out <= end;) {
      const Step& step = kSteps[(*in >> 2U) % kSteps.size()];
      auto bytes = load<uint64_t>(in);
      if ((bytes & step.tag_mask) != step.tags) break;
      const auto [tag_mask, tags, literal_mask, length] = step;
      word &= ~literal_mask;
      do {
        store(out, word | ((bytes >> 8U) & literal_mask));
        out += kWordBytes;
        in += length;
        bytes = load<uint64_t>(in);
      } while ((bytes & tag_mask) == tags && out <= end);
      word = load<uint64_t>(out - kWordBytes);
    }
    in_ = in;
    return (out - std::exchange(out_, out)) / kWordBytes;
  }

  bool decode_sequence() {
    if (has_more() && (*in_ & 3U) == kLiteral && !decode_element()) return false;
    return !has_more() || decode_element();
  }

  DELTAIC_VECTORIZED bool decode_window() {
    using Words [[gnu::vector_size(kLongestSequence)]] = uint64_t;
    const uint8_t* const window = in_;
    const Sequences sequences(window);
    const uint8_t* const begin = begin_;
    const uint8_t* const end = out_end_;
    uint8_t* out = out_;
    ptrdiff_t at = 0;
    while (at < kWindow && out < end) {
      const uint8_t* in = window + at;
      const uint8_t* copy = in + sequences.copy_starts[at];
      const size_t literal_size = sequences.literal_sizes[at];
      const CopyTag& tag = kCopyTags[*copy];
      const size_t size = literal_size + tag.size;
      const size_t offset = (load<uint16_t>(copy + 1) & tag.offset_mask) | tag.offset_high;
      if (size > kLongestSequence || offset < size || offset > static_cast<size_t>(out - begin))
          [[unlikely]] {
        in_ = in;
        out_ = out;
        if (!decode_element()) return false;
        at = in_ - window;
        out = out_;
        continue;
      }
      Words earlier;
      Words literal;
      Words mask;
      std::memcpy(&earlier, out - offset, sizeof(Words));
      std::memcpy(&literal, in + 1, sizeof(Words));
      std::memcpy(&mask, kLiteralMasks[literal_size].data(), sizeof(Words));
      earlier ^= (earlier ^ literal) & mask;
      std::memcpy(out, &earlier, sizeof(Words));
      out += size;
      at += sequences.lengths[at];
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
