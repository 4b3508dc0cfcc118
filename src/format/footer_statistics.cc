#include "format/footer_statistics.h"

#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <limits>

#include "format/legacy_calendar.h"
#include "format/row_group_filter.h"

namespace deltaic {

std::optional<ColumnStatistics> chunk_statistics(const ParquetFile& file, int row_group,
                                                 const parquet::arrow::SchemaField& stored,
                                                 const DataType& type) {
  if (!stored.is_leaf() || !is_scalar(type.id) || has_legacy_calendar(file, stored))
    return std::nullopt;
  const auto group = file.metadata().RowGroup(row_group);
  const auto chunk = group->ColumnChunk(stored.column_index);
  const auto encoded = chunk->encoded_statistics();
  if (!encoded || !encoded->has_null_count) return std::nullopt;
  if (encoded->null_count == chunk->num_values())
    return ColumnStatistics{.null_count = encoded->null_count};
  Bounds bounds = chunk_bounds(*group, {{}, &type, &stored});
  if (!bounds.min || !bounds.max) return std::nullopt;
  if (is_floating(type.id) && !file.metadata().created_by().starts_with("deltaic "))
    bounds.max = std::numeric_limits<double>::quiet_NaN();
  return ColumnStatistics{bounds.min, bounds.max, encoded->null_count};
}

std::string statistics_from_footer(const ParquetFile& file, const TableDefinition& table,
                                   std::span<const ColumnPath> indexed) {
  FileStatistics statistics{file.metadata().num_rows()};
  for (const ColumnPath& path : indexed) {
    const auto* stored = file.find(table.schema, path, table.mapping);
    ColumnStatistics& column = statistics.columns.emplace_back();
    if (stored == nullptr) column.null_count = statistics.rows;
    for (int row_group = 0; stored != nullptr && row_group < file.metadata().num_row_groups();
         ++row_group) {
      const auto chunk =
          chunk_statistics(file, row_group, *stored, field_at(table.schema, path).type);
      if (!chunk) {
        column = {};
        break;
      }
      column.merge(*chunk);
    }
  }
  return statistics_to_json(table.physical, indexed, statistics);
}

}  // namespace deltaic
