#pragma once

#include <optional>
#include <string>

#include "base/arrow.h"
#include "deltaic/schema.h"

namespace deltaic {

/// Holds the strings of a column to its CHAR and VARCHAR types, as Spark does: extra trailing
/// blanks go, CHAR is padded, and any other excess is an error. `declared` is from
/// `Parser::declared_type`. Without the column's name, it only pads. Strings have offsets.
ArrayPtr fit_string_lengths(const ArrayPtr& array, const DataType& declared,
                            const std::optional<std::string>& column);

}  // namespace deltaic
