#pragma once

#include "deltaic/batch_stream.h"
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

/// Each column converted to the field at its position. Null stays null.
Batch convert_batch(const Batch& batch, const Schema& schema);

/// A batch of columns that have the schema's types, in any layout. Absent ones are null.
Batch batch_of(const Schema& schema, int64_t rows, arrow::ArrayVector columns);

/// The type with the names that `target` has at the same positions, unless it has those names.
ArrowType named_like(const ArrowType& type, const DataType& target);

/// The values at `path` in a top-level column, through structs. They are null where a struct is.
ArrayPtr values_at(ArrayPtr column, const ColumnPath& path);

}  // namespace deltaic
