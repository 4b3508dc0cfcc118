#pragma once

#include <optional>

#include "log/snapshot.h"

namespace deltaic {

/// Deletes the log entries that no version within the retention, by default the table's, needs.
void clean_up_log(const Snapshot& snapshot, std::optional<int64_t> retention_millis = {});

}  // namespace deltaic
