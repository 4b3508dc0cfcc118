#pragma once

#include <optional>

#include "log/snapshot.h"

// A vacuum deletes between two commits. Whoever brings back old files must not commit between them.

namespace deltaic {

constexpr auto kVacuumStart = "VACUUM START";
constexpr auto kVacuumEnd = "VACUUM END";

/// The version at which a vacuum began that had not ended by the snapshot's. One that began over a
/// day ago is taken to have died.
std::optional<int64_t> running_vacuum(const Snapshot& snapshot);

}  // namespace deltaic
