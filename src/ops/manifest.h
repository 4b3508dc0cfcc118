#pragma once

#include "log/snapshot.h"

namespace deltaic {

/// Lists the live files in `_symlink_format_manifest`, for engines that read only Parquet.
void write_manifests(const Snapshot& snapshot);

}  // namespace deltaic
