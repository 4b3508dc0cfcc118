#pragma once

#include <functional>

namespace deltaic {

/// From now on, the first signal cancels the work, which lets it remove its unfinished files, and a
/// second ends the process at once.
void catch_signals();

/// From now on the first signal cancels nothing, and only makes the result true.
std::function<bool()> defer_signals();

/// Whether the signal was a request to end, and not Ctrl-C.
bool is_terminating();

}  // namespace deltaic
