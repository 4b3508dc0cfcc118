#pragma once

// A disk cannot list a folder from a name on, so its listings grow with the log. These find the end
// of a long log there without one. Whenever they cannot vouch for it, the caller must list.

#include <cstdint>
#include <optional>
#include <vector>

#include "log/log_files.h"

namespace deltaic {

struct Probing {
  int64_t least_version = 256;  ///< A shorter log is listed as quickly.
  int64_t names_ahead = 32;
};

/// Only a simulation changes it, since its logs are short.
Probing& probing();

/// Whether no commit follows this one, not even beyond a hole.
bool is_evidently_last(const Store& store, int64_t version);

/// The classic checkpoint of a version, and the commits and checksums from there to the end.
std::optional<std::vector<LogFile>> evident_tail(const Store& store, int64_t checkpoint_version);

}  // namespace deltaic
