#pragma once

#include <cstdint>
#include <vector>

#include "log/log_files.h"

namespace deltaic {

/// As `list_log`, for a store without listings. It asks for one name after another, from the
/// checkpoint that `_last_checkpoint` names, or else from the first commit.
std::vector<LogFile> probe_log(const Store& store, int64_t from_version);

}  // namespace deltaic
