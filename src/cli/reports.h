#pragma once

#include "deltaic/table.h"

namespace deltaic {

/// A table's details, for people.
std::string detail_text(const Table& table, const std::string& name);

/// Such as "1.5 MB".
std::string format_size(int64_t bytes);

}  // namespace deltaic
