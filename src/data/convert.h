#pragma once

#include "protocol/arrow_types.h"
#include "protocol/schema.h"

namespace deltaic {

struct ConvertRules {
  ColumnMapping mapping = ColumnMapping::None;  ///< How a struct's fields are matched.
  std::optional<Layout> layout;                 ///< By default strings keep their layout.
  bool truncate_timestamps = false;
};

/// The array as the Arrow type of `field`. Struct fields that it lacks become null, and others are
/// dropped. Throws, naming the column, rather than change a value.
ArrayPtr convert(const ArrayPtr& array, const Field& field, const ConvertRules& rules);

/// Throws unless values of one type can be converted to the other, at least when they fit.
void require_convertible(const Schema& from, const Schema& to);

}  // namespace deltaic
