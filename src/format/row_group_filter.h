#pragma once

#include "format/file_reader.h"
#include "protocol/predicate.h"

namespace parquet {
class RowGroupMetaData;
}

namespace deltaic {

struct RowRange {
  int64_t first;
  int64_t end;
};

/// A column of a predicate as one file has it.
struct FilterColumn {
  ColumnPath path;
  const DataType* type;                       ///< The table's, which may be wider than the file's.
  const parquet::arrow::SchemaField* stored;  ///< Null if `bounds` hold for the whole file.
  Bounds bounds;
};

/// A row group's bounds for a column, by the footer.
Bounds chunk_bounds(const parquet::RowGroupMetaData& group, const FilterColumn& column);

/// The rows of a row group that may satisfy the predicate, by its statistics and its page index.
std::vector<RowRange> candidate_rows(const ParquetFile& file, int row_group,
                                     const Predicate& predicate,
                                     std::span<const FilterColumn> columns);

}  // namespace deltaic
