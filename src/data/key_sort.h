#pragma once

#include <cstdint>
#include <limits>

#include "data/source.h"

namespace deltaic {

/// Bounds of some keys, which are not negative.
struct KeyRange {
  int64_t least = std::numeric_limits<int64_t>::max();
  int64_t greatest = 0;
};

/// The rows in the order of their last column, a BIGINT within `keys`, and without it. Equal keys
/// keep their order. Rows are dealt into ranges of keys, mostly on the disk, and each range is then
/// sorted within a processor's cache. It is quickest if the keys are spread evenly.
BatchStream sorted_by_key(BatchStream rows, const Schema& schema, KeyRange keys,
                          int64_t estimated_rows, const Settings& settings);

}  // namespace deltaic
