#pragma once

#include <string>

#include "base/arrow.h"
#include "deltaic/schema.h"

namespace deltaic {

/// Holds the strings of a column to its CHAR and VARCHAR types, as Spark does: extra trailing
/// blanks go, CHAR is padded, and any other excess is an error. `declared` is from
/// `Parser::declared_type`.
ArrayPtr fit_string_lengths(const ArrayPtr& array, const DataType& declared,
                            const std::string& column);

}  // namespace deltaic
