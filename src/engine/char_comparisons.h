#pragma once

#include "engine/syntax.h"

namespace deltaic {

// Spark pads the shorter side when it compares a CHAR column with a constant or another such
// column. Trimming both sides comes to the same.

/// Whether it is such a comparison. A column counts if any field of `schema` by its name is CHAR.
bool compares_chars(const Expr& expr, const Schema& schema);

/// Whether that argument of such a comparison is one of its sides.
bool is_compared(const Expr& call, size_t argument);

/// The expression with the sides of each such comparison trimmed.
Expr with_chars_trimmed(Expr expr, const Schema& schema);

}  // namespace deltaic
