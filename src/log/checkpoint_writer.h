#pragma once

#include "log/snapshot.h"

namespace deltaic {

/// Writes the version's checkpoint, unless it has one, and points `_last_checkpoint` at it. Returns
/// the number and size of the live files.
Checksum write_checkpoint(const Snapshot& snapshot);

}  // namespace deltaic
