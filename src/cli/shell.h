#pragma once

#include "deltaic/connection.h"

namespace deltaic {

/// Reads and runs statements until the input ends. On a terminal it edits lines, completes names
/// and goes on after a failure. Otherwise the input is a script.
void run_shell(const Connection& connection, const Settings& settings);

}  // namespace deltaic
