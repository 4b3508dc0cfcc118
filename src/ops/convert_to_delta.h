#pragma once

#include <memory>

#include "deltaic/settings.h"
#include "deltaic/write_options.h"
#include "storage/store.h"

namespace deltaic {

/// Makes the Parquet files in a store a table where they lie, without reading more than footers.
WriteResult convert_to_delta(const std::shared_ptr<Store>& store, const ConvertOptions& options,
                             const Settings& settings);

}  // namespace deltaic
