#pragma once

#include "data/source.h"
#include "deltaic/write_options.h"
#include "engine/syntax.h"

namespace deltaic {

using TableResolver = std::function<SourcePtr(const TableName&)>;

/// Starts a query in DuckDB, which reads its tables through their sources.
BatchStream run_query(const Query& query, Dialect dialect, const TableResolver& resolve,
                      const Settings& settings);

}  // namespace deltaic
