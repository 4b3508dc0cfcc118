#pragma once

#include <string>
#include <vector>

#include "deltaic/upkeep.h"
#include "deltaic/write_options.h"
#include "log/snapshot.h"

namespace deltaic {

/// Makes the rows and the definition of `target` the table's next version after `base`.
RestoreResult restore(const SnapshotPtr& base, const Snapshot& target, bool skips_missing_files,
                      const CommitOptions& options);

/// Removes from the table the files that are gone from storage, and returns their paths.
std::vector<std::string> repair(const SnapshotPtr& base, bool dry_run,
                                const CommitOptions& options);

/// The path of the file, or of its deletion vector, if that is gone.
std::optional<std::string> missing_part(const Store& store, const AddFile& file);

}  // namespace deltaic
