#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "deltaic/batch_stream.h"
#include "deltaic/settings.h"
#include "deltaic/write_options.h"
#include "engine/syntax.h"

namespace deltaic {

/// The value of each expression, in Spark's dialect, for each row of a batch of `schema`.
arrow::ArrayVector evaluate_expressions(std::span<const Expr> expressions, const Batch& batch,
                                        const Schema& schema, const Settings& settings);

/// Parses an expression that a table stores. It comes from whoever wrote the table, so it may call
/// only scalar functions, and only if `may_vary` those whose result changes. `what` names it.
Expr parse_stored_expression(std::string_view sql, const Schema& schema, std::string_view what,
                             bool may_vary = false);

/// Calls `visit` with the name of each column that the expression mentions outside subqueries.
void for_each_column(const Expr& expr,
                     const std::function<void(const std::vector<std::string>&)>& visit);

}  // namespace deltaic
