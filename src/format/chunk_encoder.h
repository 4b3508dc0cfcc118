#pragma once

#include "format/shredder.h"
#include "protocol/statistics.h"

namespace deltaic {

struct EncodedPage {
  BufferPtr bytes;  ///< Header and body.
  int64_t first_row = 0;
  int32_t encoding = 0;  ///< A `parquet::Encoding`.
  ColumnStatistics statistics;
};

/// One leaf of a row group, ready to be placed anywhere in a file.
struct EncodedChunk {
  BufferPtr dictionary_page;  ///< Null if there is none.
  std::vector<EncodedPage> pages;
  int64_t level_count = 0;
  int64_t uncompressed_bytes = 0;
  bool has_page_statistics = true;
  ColumnStatistics statistics;
};

/// Encodes and compresses a leaf, with a dictionary for as long as one pays.
EncodedChunk encode_chunk(const FileLayout& layout, const Leaf& leaf,
                          std::span<const ColumnSlice> slices);

}  // namespace deltaic
