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

/// A reader for an unnested column in the plain and dictionary encodings, or null for any other.
/// It never touches a page without selected rows, and its strings are views into the pages.
std::unique_ptr<ColumnReader> make_flat_reader(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                               const parquet::ColumnDescriptor& column,
                                               const parquet::ColumnChunkMetaData& chunk,
                                               ArrowType type, ColumnForm form);

}  // namespace deltaic
