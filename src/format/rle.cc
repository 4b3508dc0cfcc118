#include "format/rle.h"

#include <array>
#include <utility>

#include "base/fail.h"
#include "base/vectorize.h"

namespace deltaic {
namespace {

constexpr size_t kGroup = 8;

/// Shorter runs cost more in headers, and in a reader's branches, than they save.
constexpr size_t kShortestRun = 2 * kGroup;

/// Each value lies in two neighbouring words, so a group takes two shuffles and two shifts.
template <unsigned Width, unsigned... Lane>
DELTAIC_VECTORIZED void unpack_words(const uint8_t* in, size_t groups, uint32_t* out,
                                     std::integer_sequence<unsigned, Lane...> /*lanes*/) {
  using Words [[gnu::vector_size(32)]] = uint32_t;
  const Words shifts = {(Lane * Width % 32)...};
  for (; groups > 0; --groups, in += Width, out += kGroup) {
    Words words;
    std::memcpy(&words, in, sizeof(words));
    const Words low = __builtin_shufflevector(words, words, (Lane * Width / 32)...);
    const Words high = __builtin_shufflevector(words, words, ((Lane * Width / 32) + 1)...);
    words = ((low >> shifts) | ((high << 1U) << (31U - shifts))) &
            static_cast<uint32_t>((uint64_t{1} << Width) - 1);
    std::memcpy(out, &words, sizeof(words));
  }
}

template <unsigned Width, class T>
void unpack(const uint8_t* in, size_t groups, T* out) {
  if constexpr (sizeof(T) == 4)
    return unpack_words<Width>(in, groups, out, std::make_integer_sequence<unsigned, kGroup>());
  constexpr uint64_t kMask = (uint64_t{1} << Width) - 1;
  for (; groups > 0; --groups, in += Width, out += kGroup) {
    if constexpr (Width == 1 && sizeof(T) == 1) {
      const uint64_t spread = (*in * 0x0101010101010101ULL) & 0x8040201008040201ULL;
      store(out, ((spread + 0x7F7F7F7F7F7F7F7FULL) >> 7U) & 0x0101010101010101ULL);
    } else {
      std::array<T, kGroup> values{};
#pragma GCC unroll 8
      for (unsigned i = 0; i < kGroup; ++i) {
        values[i] =
            static_cast<T>((load<uint64_t>(in + (i * Width / 8)) >> (i * Width % 8)) & kMask);
      }
      store(out, values);
    }
  }
}

template <unsigned Width, class T>
void pack(const T* in, size_t groups, uint8_t* out) {
  for (; groups > 0; --groups, in += kGroup, out += Width) {
    if constexpr (Width == 1 && sizeof(T) == 1) {
      *out = static_cast<uint8_t>((load<uint64_t>(in) * 0x0102040810204080ULL) >> 56U);
    } else {
      std::array<uint64_t, (Width / 8) + 1> words{};
#pragma GCC unroll 8
      for (unsigned i = 0; i < kGroup; ++i) {
        const unsigned word = i * Width / 64;
        const unsigned shift = i * Width % 64;
        words[word] |= uint64_t{in[i]} << shift;
        if (shift + Width > 64) words[word + 1] |= uint64_t{in[i]} >> ((64 - shift) % 64);
      }
#pragma GCC unroll 8
      for (size_t i = 0; i * 8 < Width; ++i) store(out + (i * 8), words[i]);
    }
  }
}

template <class T>
struct Kernels {
  void (*unpack)(const uint8_t*, size_t, T*);
  void (*pack)(const T*, size_t, uint8_t*);
};

template <class T>
const Kernels<T>& kernels_for(unsigned width) {
  static constexpr auto kByWidth =
      []<unsigned... Width>(std::integer_sequence<unsigned, Width...>) {
        return std::array{Kernels<T>{unpack<Width, T>, pack<Width, T>}...};
      }(std::make_integer_sequence<unsigned, (sizeof(T) * 8) + 1>());
  if (width >= kByWidth.size()) fail(ErrorCode::Corrupt, "a page has values of {} bits", width);
  return kByWidth[width];
}

template <class T>
void encode_literals(std::span<const T> values, unsigned width, Scratch<uint8_t>& out) {
  if (values.empty()) return;
  const size_t whole = values.size() / kGroup;
  const size_t groups = (values.size() + kGroup - 1) / kGroup;
  uint8_t* at = put_varint(out.extend(kMaxVarintBytes + (groups * width)), (groups << 1U) | 1U);
  std::array<T, kGroup> last{};
  std::ranges::copy(values.subspan(whole * kGroup), last.begin());
  kernels_for<T>(width).pack(values.data(), whole, at);
  kernels_for<T>(width).pack(last.data(), groups - whole, at + (whole * width));
  out.resize(at + (groups * width) - out.data());
}

}  // namespace

template <class T>
void decode_rle(std::span<const uint8_t> encoded, unsigned width, size_t count, T* out) {
  const auto unpack_groups = kernels_for<T>(width).unpack;
  const size_t run_bytes = (width + 7) / 8;
  while (count > 0) {
    const bool ended = encoded.empty();
    const uint64_t header = take_varint(encoded);
    const bool packed = (header & 1U) != 0;
    const size_t values = std::min<size_t>((header >> 1U) * (packed ? kGroup : 1), count);
    const size_t needed = packed ? ((values * width) + 7) / 8 : run_bytes;
    if (ended || needed > encoded.size()) fail(ErrorCode::Corrupt, "a page ends before its values");
    if (packed) {
      unpack_groups(encoded.data(), (values + kGroup - 1) / kGroup, out);
    } else {
      const uint64_t value = load<uint32_t>(encoded.data()) & ((uint64_t{1} << width) - 1);
      std::fill_n(out, values, static_cast<T>(value));
    }
    encoded = encoded.subspan(needed);
    out += values;
    count -= values;
  }
}

template <class T>
void encode_rle(std::span<const T> values, unsigned width, Scratch<uint8_t>& out) {
  // A run of narrow values must be longer to pay for its header and the next one.
  const size_t shortest = width <= 2 ? 2 * kShortestRun : kShortestRun / (width >= 8 ? 2 : 1);
  size_t literals = 0;
  for (size_t at = 0; at + shortest <= values.size();) {
    const T value = values[at];
    T differences = 0;
    for (size_t i = 1; i < kGroup; ++i) differences |= values[at + i] ^ value;
    size_t end = at + kGroup;
    while (differences == 0 && end < values.size() && values[end] == value) ++end;
    if (differences != 0 || end - at < shortest) {
      at += kGroup;
      continue;
    }
    encode_literals(values.subspan(literals, at - literals), width, out);
    encode_run(value, end - at, width, out);
    literals = at = end;
  }
  encode_literals(values.subspan(literals), width, out);
}

void encode_run(uint32_t value, size_t count, unsigned width, Scratch<uint8_t>& out) {
  uint8_t* at = put_varint(out.extend(kMaxVarintBytes + sizeof(value)), count << 1U);
  store(at, value);
  out.resize(at + ((width + 7) / 8) - out.data());
}

bool starts_with_ones(std::span<const uint8_t> encoded, size_t count) {
  const uint64_t header = take_varint(encoded);
  return (header & 1U) == 0 && (header >> 1U) >= count && !encoded.empty() && encoded[0] == 1;
}

void pack_bits(const uint8_t* bytes, size_t count, uint8_t* bits) {
  pack<1>(bytes, count / kGroup, bits);
  if (count % kGroup == 0) return;
  std::array<uint8_t, kGroup> last{};
  std::copy_n(bytes + (count / kGroup * kGroup), count % kGroup, last.begin());
  pack<1>(last.data(), 1, bits + (count / kGroup));
}

void unpack_bits(const uint8_t* bits, size_t count, uint8_t* bytes) {
  unpack<1>(bits, (count + kGroup - 1) / kGroup, bytes);
}

template void decode_rle(std::span<const uint8_t>, unsigned, size_t, uint8_t*);
template void decode_rle(std::span<const uint8_t>, unsigned, size_t, uint32_t*);
template void encode_rle(std::span<const uint8_t>, unsigned, Scratch<uint8_t>&);
template void encode_rle(std::span<const uint32_t>, unsigned, Scratch<uint8_t>&);

}  // namespace deltaic
