#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "connect/json_tree.h"

namespace deltaic {

/// Throws `InvalidInput` for a value that a function cannot take.
using JsonQuery = std::function<JsonTree(const JsonTree&)>;

/// Compiles JMESPath, with the extra functions of kafka-delta-ingest.
JsonQuery compile_jmespath(std::string_view expression);

/// A call of a function. An argument written as `&x` is the query for `x`, and is not evaluated.
JsonQuery call_jmespath_function(const std::string& name, std::vector<JsonQuery> arguments);

}  // namespace deltaic
