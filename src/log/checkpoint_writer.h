#pragma once

#include "log/snapshot.h"

namespace deltaic {

/// Writes the snapshot as one Parquet file, unless there is one, and points the hint at it.
void write_checkpoint(const Snapshot& snapshot);

}  // namespace deltaic
