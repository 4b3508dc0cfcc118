#pragma once

#include "data/source.h"
#include "engine/syntax.h"

namespace deltaic {

/// Returns `text` if it is a path, which has a slash. Anything else is a table's name, and is
/// refused.
std::string table_path(const std::string& text);

/// The rows that delta.`path`, parquet.`path`, csv.`path` or json.`path` names, or null for any
/// other name.
SourcePtr open_path_table(const TableName& table, const Settings& settings);

}  // namespace deltaic
