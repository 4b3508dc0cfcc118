#pragma once

#include <map>
#include <string>

#include "engine/query.h"

namespace deltaic {

/// Spark's `*` starts each join with the keys of USING or NATURAL, and DuckDB's leaves them in
/// place. This gives the select list that each such star of a query stands for, in DuckDB's SQL.
std::map<const Expr*, std::string> joined_stars(const Query& query, const TableResolver& resolve);

}  // namespace deltaic
