#pragma once

#include "deltaic/batch_stream.h"
#include "deltaic/write_options.h"
#include "log/snapshot.h"

namespace deltaic {

/// Creates, appends to or overwrites a table in one commit. `base` is null if there is no table.
WriteResult write(const std::shared_ptr<Store>& store, const SnapshotPtr& base, BatchStream data,
                  const WriteOptions& options, const Settings& settings);

}  // namespace deltaic
