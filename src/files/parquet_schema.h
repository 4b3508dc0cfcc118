#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "deltaic/actions.h"
#include "deltaic/schema.h"

// One schema for Parquet files whose own differ.

namespace deltaic {

/// Makes `all` wide enough for the columns of one more file, which `file` names in errors.
void widen_schema(Schema& all, const Schema& more, std::string_view file);

/// Adds the columns that only the folders' names hold, and returns their names.
std::vector<std::string> add_partition_columns(Schema& schema, const std::vector<AddFile>& files);

}  // namespace deltaic
