#pragma once

#include <optional>
#include <span>
#include <string>

#include "format/file_reader.h"
#include "protocol/statistics.h"

namespace deltaic {

/// The exact statistics of a row group's column, whose type in the table is `type`, or nothing if
/// the footer lacks them. Where the writer may have hidden a NaN, the maximum is NaN.
std::optional<ColumnStatistics> chunk_statistics(const ParquetFile& file, int row_group,
                                                 const parquet::arrow::SchemaField& stored,
                                                 const DataType& type);

/// The statistics that the log keeps for a file of the table, as JSON.
std::string statistics_from_footer(const ParquetFile& file, const TableDefinition& table,
                                   std::span<const ColumnPath> indexed);

}  // namespace deltaic
