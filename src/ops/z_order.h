#pragma once

#include <span>
#include <vector>

#include "data/source.h"

namespace deltaic {

/// All the source's rows, sorted by `groups` and then along a curve through `columns`, on which
/// rows that are close in each of those columns lie close together. The sort spills past the memory
/// limit.
BatchStream z_ordered(const SourcePtr& source, std::span<const size_t> groups,
                      const std::vector<ColumnPath>& columns, const Settings& settings);

}  // namespace deltaic
