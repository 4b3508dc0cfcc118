#pragma once

#include <memory>

#include "deltaic/write_options.h"
#include "log/snapshot.h"

namespace deltaic {

/// Makes the table in `store`, whose latest version `base` is null if there is none, a copy of
/// `source`. A shallow one refers to the source's files. Of the options, the mode, the properties
/// and the commit's count.
WriteResult clone_table(const Snapshot& source, const std::shared_ptr<Store>& store,
                        const SnapshotPtr& base, bool shallow, const WriteOptions& options);

}  // namespace deltaic
