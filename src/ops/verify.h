#pragma once

#include <memory>

#include "deltaic/settings.h"
#include "deltaic/upkeep.h"
#include "storage/store.h"

namespace deltaic {

/// Checks the whole log, and the files of the latest version. Damage is reported, not thrown.
Verification verify_table(const std::shared_ptr<Store>& store, bool reads_data,
                          const Settings& settings);

}  // namespace deltaic
