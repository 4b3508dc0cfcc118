#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/json_value.h"
#include "protocol/actions.h"

namespace deltaic {

// What Unity Catalog is told about a table, which must agree with the table's log.

/// The body that registers a table whose protocol, metadata and domains are in `state`.
std::string unity_creation(const std::string& name, const std::string& location, bool is_managed,
                           const Actions& state, int64_t timestamp);

/// The updates that go with a commit, for a table whose properties in the catalog are `known`.
std::vector<std::string> unity_updates(const Actions& commit, const JsonValue& known);

}  // namespace deltaic
