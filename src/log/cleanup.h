#pragma once

#include "log/snapshot.h"

namespace deltaic {

/// Deletes the log files that no version within the table's log retention needs.
void clean_up_log(const Snapshot& snapshot);

}  // namespace deltaic
