#pragma once

#include <string>
#include <vector>

namespace deltaic {

/// The `deltaic` command, given its arguments without the program's name. It takes over the
/// process's signals. Returns 0, 1 after a failure or 2 after a wrong call.
int run_command_line(std::vector<std::string> arguments);

}  // namespace deltaic
