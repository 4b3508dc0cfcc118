#pragma once

#include "engine/duckdb_functions.h"
#include "protocol/predicate.h"

namespace deltaic {

/// One of the filters that DuckDB offers a scan of `schema`. Parts that only it can evaluate become
/// opaque.
Predicate to_predicate(const duck::TableFunction::FilterPushdownInput& input, size_t filter,
                       const Schema& schema);

}  // namespace deltaic
