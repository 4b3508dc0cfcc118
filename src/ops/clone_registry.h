#pragma once

#include <set>
#include <string>

#include "log/snapshot.h"

// A shallow clone leaves a note with its location in the source's folder, so that whatever deletes
// the source's files can spare the clone's, by name or by path.

namespace deltaic {

constexpr auto kClonesFolder = "_deltaic_clones";

/// Does nothing if the source cannot be written.
void register_clone(Store& source, const std::string& location);

/// The locations of the files that the retained versions of the table's shallow clones use, and of
/// their clones.
std::set<std::string> files_of_clones(const Store& source, const Settings& settings);

}  // namespace deltaic
