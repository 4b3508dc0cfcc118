#pragma once

#include <string>
#include <vector>

namespace deltaic {

constexpr int kWrongCall = 2;

/// Runs the command that the arguments name. Returns its status, unless it throws.
int parse_and_run(std::vector<std::string> arguments);

}  // namespace deltaic
