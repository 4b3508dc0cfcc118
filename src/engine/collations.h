#pragma once

#include "engine/query_state.h"
#include "engine/syntax.h"

namespace deltaic {

/// Throws if a translated query might compare, sort or group a column that has a collation. It goes
/// by names, so it may refuse a column that merely shares one.
void require_no_collation(const Query& query, const QueryState& state);

}  // namespace deltaic
