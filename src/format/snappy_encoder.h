#pragma once

// Snappy blocks that take less work than the library's search for matches.

#include <cstdint>
#include <span>
#include <string>

#include "base/scratch.h"

namespace deltaic {

/// The start of a block whose one element is a literal of `size` bytes, which is not 0. A chunk has
/// one codec, so this is how a page of it goes uncompressed.
std::string snappy_literal_prefix(size_t size);

/// Makes `out` a block of `input`, which ends with one or more integers of 64 bits. Each copies its
/// high bytes from an earlier one. For keys and times that is all that the library would find.
void snappy_by_words(std::span<const uint8_t> input, size_t words, Scratch<uint8_t>& out);

}  // namespace deltaic
