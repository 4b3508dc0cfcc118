#pragma once

#include <memory>

#include "deltaic/upkeep.h"
#include "deltaic/write_options.h"
#include "log/snapshot.h"

namespace deltaic {

/// Commits data files that someone else wrote. With `base` null, it creates a table of `schema`.
/// An overwrite removes the other files, or those of the partitions that `replace_where` selects.
WriteResult commit_files(const std::shared_ptr<Store>& store, const SnapshotPtr& base,
                         const FileChange& change, const WriteOptions& options,
                         const Settings& settings);

}  // namespace deltaic
