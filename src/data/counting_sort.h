#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace deltaic {

/// Writes the rows `row_at(0)` to `row_at(count - 1)` to `sorted`, stably ordered by `bucket_of`,
/// and returns where each bucket ends. The rows are those below `count`, in any order.
template <class RowAt, class BucketOf>
std::vector<uint32_t> counting_sort(size_t count, RowAt row_at, size_t buckets, BucketOf bucket_of,
                                    uint32_t* sorted) {
  std::vector<uint32_t> ends(buckets);
  for (uint32_t row = 0; row < count; ++row) ++ends[bucket_of(row)];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t row = row_at(i);
    sorted[ends[bucket_of(row)]++] = row;
  }
  return ends;
}

}  // namespace deltaic
