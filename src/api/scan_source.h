#pragma once

#include "data/source.h"
#include "deltaic/table.h"
#include "log/snapshot.h"

namespace deltaic {

BatchStream scan_source(const SourcePtr& source, const ScanOptions& options,
                        const Settings& settings);

/// Visits the files that may hold rows satisfying `where`. Throws for a mistake in it.
void for_each_candidate(const SnapshotPtr& snapshot, const Condition& where, bool with_statistics,
                        const std::function<void(AddFile&&)>& visit);

}  // namespace deltaic
