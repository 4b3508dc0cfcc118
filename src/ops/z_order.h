#pragma once

#include <vector>

#include "data/table_source.h"

namespace deltaic {

/// All rows of some files of a table, a partition at a time and then along a curve through
/// `columns`, on which rows that are close in each of those columns lie close together.
BatchStream z_ordered(const std::shared_ptr<Store>& store, const TableDefinition& table,
                      std::vector<AddFile> files, const std::vector<ColumnPath>& columns,
                      const Settings& settings);

}  // namespace deltaic
