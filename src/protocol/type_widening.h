#pragma once

#include <utility>
#include <vector>

#include "protocol/schema.h"

namespace deltaic {

constexpr auto kTypeChangesKey = "delta.typeChanges";

/// Whether one type holds every value of the other, so that a column can change without a rewrite.
bool is_widening(const DataType& from, const DataType& to);

/// Changes a field's type, and records that in its history.
void widen_field(Schema& schema, const ColumnPath& path, const DataType& type);

/// The types before and after each recorded change of a field, or of its elements, keys and values.
/// Throws if one is no widening.
std::vector<std::pair<DataType, DataType>> type_changes(const Field& field);

/// Throws if any column's history holds a change that is no widening.
void require_known_type_changes(const Schema& schema);

}  // namespace deltaic
