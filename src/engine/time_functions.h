#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/syntax.h"

namespace deltaic {

/// DuckDB's SQL for a function whose date pattern or unit must be translated, or else nothing.
std::optional<std::string> print_time_function(const Expr& call,
                                               const std::vector<std::string>& args);

}  // namespace deltaic
