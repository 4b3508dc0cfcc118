#pragma once

#include "data/source.h"

namespace deltaic {

/// Reads the rows into memory, so that they can be scanned any number of times.
SourcePtr make_memory_source(BatchStream rows);

/// The same within the memory limit: rows past a share of it go to temporary files.
SourcePtr make_replayable_source(BatchStream rows, const Settings& settings);

}  // namespace deltaic
