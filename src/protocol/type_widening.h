#pragma once

#include "deltaic/schema.h"

namespace deltaic {

constexpr auto kTypeChangesKey = "delta.typeChanges";

/// Whether one type holds every value of the other, so that a column can change without a rewrite.
bool is_widening(const DataType& from, const DataType& to);

/// Throws if a column's history holds any other change.
void require_known_type_changes(const Schema& schema);

}  // namespace deltaic
