#pragma once

#include "deltaic/schema.h"

namespace deltaic {

constexpr auto kTypeChangesKey = "delta.typeChanges";

/// Whether the protocol lets a column change from one type to the other without a rewrite.
bool is_widening(const DataType& from, const DataType& to);

/// Throws if a column's history holds any other change.
void require_known_type_changes(const Schema& schema);

}  // namespace deltaic
