#pragma once

#include <memory>
#include <string_view>

#include "storage/store.h"

namespace deltaic {

/// Whether the location is of the form profile#share.schema.table, where the profile is a file or
/// ends in .share.
bool is_shared_location(std::string_view location);

/// The store of a table that a Delta Sharing server offers. It is also a `ServedLog`.
std::shared_ptr<Store> open_shared_store(std::string_view location, const Settings& settings);

}  // namespace deltaic
