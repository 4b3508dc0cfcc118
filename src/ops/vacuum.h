#pragma once

#include <memory>
#include <string>
#include <vector>

#include "deltaic/upkeep.h"
#include "deltaic/write_options.h"
#include "log/snapshot.h"

namespace deltaic {

/// Deletes the files in the table's folder that no version within the retention needs, and returns
/// their paths in it. It works from the latest version.
std::vector<std::string> vacuum(const std::shared_ptr<Store>& store, const VacuumOptions& request,
                                const CommitOptions& options, const Settings& settings);

struct UnusedFiles {
  std::vector<std::string> paths;
  int64_t bytes = 0;
};

/// What a vacuum would delete. The snapshot must be the latest.
UnusedFiles unused_files(const Snapshot& snapshot, const VacuumOptions& request);

}  // namespace deltaic
