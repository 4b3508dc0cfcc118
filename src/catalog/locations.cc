#include "catalog/locations.h"

#include <string>

#include "base/fail.h"
#include "base/text.h"
#include "catalog/shared_store.h"
#include "catalog/unity.h"
#include "storage/forwarding_store.h"
#include "storage/options.h"

namespace deltaic {
namespace {

/// Opens again by the URL, whose query may hold the options that reach the catalog.
class StoreAtUrl final : public ForwardingStore {
 public:
  StoreAtUrl(std::shared_ptr<Store> store, std::string_view url)
      : ForwardingStore(std::move(store)), url_(url) {}

  [[nodiscard]] std::string address() const override { return url_; }
  [[nodiscard]] std::optional<std::map<std::string, std::string>> catalog_demands() const override {
    return inner().catalog_demands();
  }

 private:
  std::string url_;
};

}  // namespace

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
  return std::make_shared<StoreAtUrl>(Unity(*client).open({parts.begin(), parts.end()}), location);
}

}  // namespace deltaic
