#pragma once

#include "format/column_reader.h"

namespace arrow::io {
class RandomAccessFile;
}
namespace parquet {
class ColumnChunkMetaData;
class ColumnDescriptor;
}  // namespace parquet

namespace deltaic {

/// Both have one level for each entry.
struct PageLevels {
  std::span<const uint8_t> repetition;
  std::span<const uint8_t> definition;
};

/// Reads one leaf, whose entries are its rows. One without a value is null.
class LeafReader : public ColumnReader {
 public:
  /// From an entry of a nested leaf to the end of its page, and empty after the last. They last
  /// until a later page is read.
  virtual PageLevels levels_from(int64_t entry) = 0;
};

/// A reader for a leaf in the plain and dictionary encodings, or null for any other.
/// It never touches a page without selected rows, and its strings are views into the pages.
std::unique_ptr<LeafReader> make_flat_reader(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                             const parquet::ColumnDescriptor& column,
                                             const parquet::ColumnChunkMetaData& chunk,
                                             ArrowType type, ColumnForm form);

}  // namespace deltaic
