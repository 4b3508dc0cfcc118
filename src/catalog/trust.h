#pragma once

#include <string_view>

#include "deltaic/settings.h"

namespace deltaic {

/// A catalog is data, which others may have written. Throws if a location that it holds would read
/// this machine's files for a catalog on another, or send credentials to a host that the user did
/// not name. `home` is where the catalog is.
void require_trusted(std::string_view location, std::string_view home, const Settings& settings);

}  // namespace deltaic
