#pragma once

#include "data/source.h"

namespace deltaic {

/// Reads the rows into memory, so that they can be scanned any number of times.
SourcePtr make_memory_source(BatchStream rows);

}  // namespace deltaic
