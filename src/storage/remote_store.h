#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "storage/options.h"
#include "storage/store.h"

namespace deltaic {

/// The store at a URL. `vended` credentials replace those that the options lead to.
std::shared_ptr<Store> make_remote_store(std::string_view location, const GivenOptions& given,
                                         std::optional<Credentials> vended = {});

/// Whether opening the URL would send credentials to a host that only the URL names, and that is
/// not `home`'s.
bool takes_credentials_away(std::string_view location, std::string_view home,
                            const GivenOptions& given);

}  // namespace deltaic
