#pragma once

#include <string_view>

#include "log/snapshot.h"

namespace deltaic {

/// Removes every trace of a feature from the latest version, and then the feature from the
/// protocol. If readers needed it, a protected checkpoint lets those without it start from there.
/// That protection is itself dropped by truncating the history. Returns the new version.
int64_t drop_feature(const SnapshotPtr& base, std::string_view name, bool truncates_history);

}  // namespace deltaic
