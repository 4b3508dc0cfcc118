#pragma once

#include <memory>
#include <string_view>

#include "storage/store.h"

namespace deltaic {

/// The store at a path, a URL, uc://catalog.schema.table or profile.share#share.schema.table.
std::shared_ptr<Store> open_location(std::string_view location, const Settings& settings);

}  // namespace deltaic
