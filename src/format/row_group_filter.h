#pragma once

#include "format/file_reader.h"
#include "protocol/predicate.h"

namespace parquet {
class RowGroupMetaData;
class RowGroupPageIndexReader;
}  // namespace parquet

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

/// A column's bounds page by page. Without an index, the chunk counts as one page.
struct PagedBounds {
  std::vector<int64_t> first_rows;
  std::vector<Bounds> bounds;
  std::vector<int64_t> null_counts;  ///< Empty if unknown.
  size_t current = 0;
};

/// Replaces `out` if the index has the column.
void split_into_pages(parquet::RowGroupPageIndexReader& index, const FilterColumn& column,
                      const parquet::RowGroupMetaData& group, PagedBounds& out);

/// The rows of a row group that may satisfy the predicate, by its statistics and its page index.
std::vector<RowRange> candidate_rows(const ParquetFile& file, int row_group,
                                     const Predicate& predicate,
                                     std::span<const FilterColumn> columns);

}  // namespace deltaic
