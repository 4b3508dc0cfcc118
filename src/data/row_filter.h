#pragma once

#include "base/scratch.h"
#include "protocol/predicate.h"

namespace deltaic {

/// Gives a top-level column, with the Arrow type that `to_arrow` assigns it.
using ColumnLookup = std::function<ArrayPtr(size_t)>;

/// Sets a byte for each of `count` rows: 1 if it satisfies the predicate, else 0. Opaque parts
/// count as true.
void evaluate(const Predicate& predicate, const ColumnLookup& columns, size_t count,
              uint8_t* matches);

/// The positions of the bytes that are 1.
void positions_of(std::span<const uint8_t> matches, Scratch<uint32_t>& positions);

}  // namespace deltaic
