#pragma once

#include <optional>

#include "log/snapshot.h"

namespace deltaic {

/// Deletes the log entries that no version within the retention, by default the table's, needs.
void clean_up_log(const Snapshot& snapshot, std::optional<int64_t> retention_millis = {});

/// Whether commits that followed the snapshot's are gone, or are so old that a clean-up could take
/// them at any moment. A free name after the snapshot's then proves nothing.
bool may_lose_later_commits(const Snapshot& snapshot);

}  // namespace deltaic
