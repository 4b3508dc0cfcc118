#pragma once

#include "deltaic/settings.h"
#include "ops/change_request.h"
#include "protocol/definition.h"

namespace deltaic {

/// A predicate that holds for every target row that the request may change or match. A merge's
/// comes from the source's keys. It is exact only if it says just what a WHERE does.
Predicate target_filter(const ChangeRequest& request, const Schema& table,
                        const Settings& settings);

/// A condition that picks whole files. Throws unless it compares partition columns with constants.
Predicate partition_filter(const TableDefinition& table, const std::string& where, Dialect dialect);

}  // namespace deltaic
