#include "catalog/locations.h"

#include <string>

#include "base/fail.h"
#include "base/text.h"
#include "catalog/shared_store.h"
#include "catalog/unity.h"
#include "storage/forwarding_store.h"
#include "storage/options.h"

namespace deltaic {

std::shared_ptr<Store> open_location(std::string_view location, const Settings& settings) {
  if (is_shared_location(location)) return open_shared_store(location, settings);
  if (!location.starts_with("uc://")) return open_store(location, settings);
  Settings own = settings;
  own.storage = with_query_of(location, settings.storage);
  require_known_options(own.storage);
  const auto client = UnityClient::attach(own);
  if (!client) fail(ErrorCode::InvalidArgument, "{} needs the option unity_url", location);
  const std::string name = fold_case(parse_url(location).host);
  const auto parts = split(name, '.');
  if (parts.size() != 3)
    fail(ErrorCode::InvalidArgument, "{} is not of the form uc://catalog.schema.table", location);
  // The URL's query may hold the options that reach the catalog.
  return std::make_shared<AddressedStore>(Unity(*client).open({parts.begin(), parts.end()}),
                                          std::string(location));
}

}  // namespace deltaic
