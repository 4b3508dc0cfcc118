#pragma once

#include "log/snapshot.h"

namespace deltaic {

/// Writes one file with the net effect of the commits from `first` to `last`, which lie at or
/// before the snapshot's.
void compact_log(const Snapshot& snapshot, int64_t first, int64_t last);

}  // namespace deltaic
