#pragma once

#include <string>

#include "deltaic/table.h"

namespace deltaic {

/// A table's details and health, for people. `name` is what the user called it.
std::string detail_text(const Table& table, const std::string& name);

}  // namespace deltaic
