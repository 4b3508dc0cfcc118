#pragma once

#include <string_view>

#include "engine/syntax.h"

namespace deltaic {

/// How a function or operator is written in DuckDB's SQL, for a number of arguments.
struct Function {
  static constexpr int kAny = -1;

  std::string_view names;  ///< Separated by commas.
  int arity;

  /// `$0` to `$9` are the arguments, `$*` all of them, and `$(…$)` an aggregate or window
  /// function's parentheses, which take the call's DISTINCT, IGNORE NULLS, FILTER and OVER.
  std::string_view pattern;
};

/// Throws, pointing at the call, if it is not listed. So SQL never reaches DuckDB's own functions.
const Function& find_function(const Expr& call);

/// Whether a function is an aggregate, a window function or a generator of rows.
bool spans_many_rows(std::string_view name);

/// Whether a function can give different results for the same arguments.
bool varies(std::string_view name);

}  // namespace deltaic
