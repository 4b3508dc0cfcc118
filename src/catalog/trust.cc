#include "catalog/trust.h"

#include <algorithm>
#include <string>

#include "base/fail.h"
#include "base/text.h"
#include "storage/remote_store.h"
#include "storage/store.h"

namespace deltaic {
namespace {

bool is_listed(std::string_view location, const Settings& settings) {
  if (location.find("..") != std::string_view::npos || location.find('?') != std::string_view::npos)
    return false;
  const std::string list = StorageOptions(Vendor::Web, settings.storage).get("trusted_locations");
  return std::ranges::any_of(split(list, ','), [&](std::string_view start) {
    start = trim(start);
    return !start.empty() && location.starts_with(start) &&
           (start.ends_with('/') || location.size() == start.size() ||
            location[start.size()] == '/');
  });
}

}  // namespace

void require_trusted(std::string_view location, std::string_view home, const Settings& settings) {
  const bool is_remote = is_remote_url(location);
  if (is_remote ? !takes_credentials_away(location, home, settings.storage) : !is_remote_url(home))
    return;
  if (is_listed(is_remote ? std::string(location) : local_path(location), settings)) return;
  fail(ErrorCode::Forbidden,
       "The catalog at {} may not name {}, which {}. If that is meant, list it in the option "
       "trusted_locations",
       home, location, is_remote ? "would send credentials to another host" : "is on this machine");
}

}  // namespace deltaic
