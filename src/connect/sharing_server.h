#pragma once

#include <functional>
#include <string>

#include "connect/sharing_config.h"
#include "deltaic/settings.h"

namespace deltaic {

/// Serves the Delta Sharing protocol until told to stop. `report` hears of the address, and of
/// failures whose causes recipients are not told.
void serve_shares(const SharingConfig& config, const Settings& settings,
                  const std::function<void(const std::string&)>& report,
                  const std::function<bool()>& should_stop);

}  // namespace deltaic
