#pragma once

#include <vector>

#include "engine/query_state.h"
#include "engine/syntax.h"

namespace deltaic {

/// The equalities between stored columns that the query's rows must satisfy.
std::vector<JoinLink> find_join_links(const Query& query, const QueryState& state);

/// Whether the query reads one table, without subqueries or windows.
bool is_single_scan(const Query& query, const QueryState& state);

}  // namespace deltaic
