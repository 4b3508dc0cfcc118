#pragma once

#include "data/source.h"
#include "deltaic/table.h"

namespace deltaic {

BatchStream scan_source(const SourcePtr& source, const ScanOptions& options,
                        const Settings& settings);

}  // namespace deltaic
