#pragma once

#include <set>
#include <span>

#include "engine/query.h"
#include "engine/typed_rules.h"

// Spark pads the shorter side when it compares a CHAR column with a constant or another such
// column. Trimming both sides comes to the same. DuckDB has no CHAR, so the columns are followed
// through the query here.

namespace deltaic {

bool is_char(const Field& column);

/// Whether a column is a CHAR or holds one.
bool has_chars(const Schema& schema);

/// Whether that argument of a comparison, or of a CASE with an operand, is one of its sides.
bool is_compared(const Expr& call, size_t argument);

/// The comparisons of a valid query that ignore padding. Throws at one that Spark would pad in a
/// way that trimming cannot give.
std::set<const Expr*> padded_comparisons(const Query& query, const TableResolver& resolve);

/// Trims the sides of such a comparison, unless a constant turned out not to be text.
void trim_sides(const Expr& comparison, std::span<Operand> operands);

/// The rows, where a string is a CHAR if `columns` has one of its name.
BatchStream with_declared_types(BatchStream rows, const Schema& columns);

/// The columns of a valid query's result that are or hold a CHAR, with only a name and a declared
/// type.
Schema declared_columns(const Query& query, const TableResolver& resolve);

}  // namespace deltaic
