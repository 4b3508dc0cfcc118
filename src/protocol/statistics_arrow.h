#pragma once

// Statistics and partition values as typed Arrow columns, as checkpoints and file lists hold them.

#include <span>

#include "base/arrow.h"
#include "protocol/definition.h"

namespace deltaic {

/// A struct of numRecords, minValues, maxValues and nullCount, a row for each file. Sections that
/// would have no fields are left out. `names` is the table's logical or its physical schema.
ArrayPtr statistics_array(const TableDefinition& table, const Schema& names,
                          std::span<const AddFile> files);

/// A struct of the partition columns, or null if there are none.
ArrayPtr partition_array(const TableDefinition& table, const Schema& names,
                         std::span<const AddFile> files);

/// The JSON form of one row of a checkpoint's `stats_parsed`.
std::string parsed_statistics_to_json(const arrow::Array& statistics, int64_t row);

}  // namespace deltaic
