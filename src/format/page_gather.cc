#include "format/page_gather.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/vectorize.h"
#include "format/rle.h"

namespace deltaic {
namespace {

/// `copy(i, n)` gives the i-th wanted row the page's n-th value.
template <class Copy>
[[gnu::always_inline]] inline void for_each_value(const Presence* presence, PageRows rows,
                                                  Copy copy) {
  const auto first = static_cast<size_t>(rows.first);
  if (presence == nullptr && rows.picked == nullptr) {
    for (size_t i = 0; i < rows.count; ++i) copy(i, first + i);
  } else if (presence == nullptr) {
    for (size_t i = 0; i < rows.count; ++i) copy(i, first + rows.picked[i]);
  } else if (rows.picked != nullptr) {
    for (size_t i = 0; i < rows.count; ++i) {
      const size_t row = first + rows.picked[i];
      copy(i, presence->values_before(row) * ((presence->word(row / 64) >> (row % 64)) & 1U));
    }
  } else {
    size_t next = presence->values_before(first);
    for (size_t done = 0; done < rows.count;) {
      const size_t row = first + done;
      const size_t count = std::min(64 - (row % 64), rows.count - done);
      uint64_t bits = (presence->word(row / 64) >> (row % 64)) & (~uint64_t{0} >> (64 - count));
      for (; bits != 0; bits &= bits - 1) copy(done + std::countr_zero(bits), next++);
      done += count;
    }
  }
}

template <size_t Width>
DELTAIC_VECTORIZED void gather_values(PageContent page, PageRows rows, uint8_t* __restrict out) {
  if (page.presence != nullptr && rows.picked == nullptr) std::memset(out, 0, rows.count * Width);
  const auto copy = [=](size_t i, size_t slot) {
    std::memcpy(out + (i * Width), page.values + (slot * Width), Width);
  };
  if (page.slots == nullptr) return for_each_value(page.presence, rows, copy);
  for_each_value(page.presence, rows, [=](size_t i, size_t n) { copy(i, page.slots[n]); });
}

DELTAIC_VECTORIZED size_t count_before(std::span<const uint64_t> words, uint32_t* before) {
  uint32_t total = 0;
  for (const uint64_t word : words) *before++ = std::exchange(total, total + std::popcount(word));
  return total;
}

}  // namespace

size_t Presence::assign(std::span<const uint8_t> flags) {
  const size_t count = (flags.size() / 64) + 1;
  words_.resize(count)[count - 1] = 0;
  pack_bits(flags.data(), flags.size(), reinterpret_cast<uint8_t*>(words_.data()));
  return count_before(words_.span(), before_.resize(count));
}

void gather(const PageContent& page, size_t width, const PageRows& rows, uint8_t* out) {
  if (page.presence == nullptr && page.slots == nullptr && rows.picked == nullptr)
    return void(std::memcpy(out, page.values + (rows.first * width), rows.count * width));
  switch (width) {
    case 1:
      return gather_values<1>(page, rows, out);
    case 2:
      return gather_values<2>(page, rows, out);
    case 4:
      return gather_values<4>(page, rows, out);
    case 8:
      return gather_values<8>(page, rows, out);
    default:
      return gather_values<16>(page, rows, out);
  }
}

}  // namespace deltaic
