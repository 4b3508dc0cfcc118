#pragma once

#include "data/source.h"
#include "deltaic/write_options.h"
#include "engine/syntax.h"

namespace deltaic {

/// The rows for which `condition` is false or null, without any column.
BatchStream rows_that_fail(const SourcePtr& source, const Expr& condition, Dialect dialect,
                           const Settings& settings);

/// Some columns of the rows for which `condition` holds, with the source's types. DuckDB is loaded
/// only if the scanner cannot evaluate the condition itself.
BatchStream filtered_scan(const SourcePtr& source, ScanRequest request, const Expr& condition,
                          Dialect dialect, const Settings& settings);

}  // namespace deltaic
