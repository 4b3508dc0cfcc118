#pragma once

#include <cstdint>

#include "base/vectorize.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace deltaic {

/// A bit for each of `Count` bytes that passes `test`, which gets a signed byte or a vector of
/// them.
template <unsigned Count, class Test>
uint64_t byte_mask(const char* text, Test test) {
  uint64_t mask = 0;
#ifdef __SSE2__
  using Bytes [[gnu::vector_size(16)]] = int8_t;
  for (unsigned at = 0; at < Count; at += sizeof(Bytes)) {
    const auto passed = reinterpret_cast<__m128i>(test(load<Bytes>(text + at)));
    mask |= static_cast<uint64_t>(_mm_movemask_epi8(passed)) << at;
  }
#else
  for (unsigned at = 0; at < Count; ++at)
    mask |= static_cast<uint64_t>(test(load<int8_t>(text + at)) != 0) << at;
#endif
  return mask;
}

}  // namespace deltaic
