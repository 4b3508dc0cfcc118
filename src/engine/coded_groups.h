#pragma once

#include <optional>

#include "engine/syntax.h"

namespace deltaic {

/// A query that groups the one table in its FROM, with `schema`, rewritten to group by the codes of
/// coded_source.h. Nothing if it groups no string, or if a name in it might mean something else.
std::optional<Query> group_by_codes(const Query& query, const Schema& schema);

}  // namespace deltaic
