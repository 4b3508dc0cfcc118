#pragma once

// The pieces of DuckDB's SQL that hold users' names and values. Nothing else prints those.

#include "engine/syntax.h"

namespace deltaic {

std::string quote_name(std::string_view name);
/// "(a, b)", or nothing for no names.
std::string name_list(const std::vector<std::string>& names);
std::string type_sql(const DataType& type);
std::string literal_sql(const Literal& literal);

}  // namespace deltaic
