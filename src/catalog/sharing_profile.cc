#include "catalog/sharing_profile.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"
#include "storage/store.h"

namespace deltaic {
namespace {

constexpr int64_t kLatestProfileVersion = 2;

Credentials credentials_of(const JsonValue& profile, const std::string& location,
                           const HttpOptions& http) {
  const auto required = [&](const char* key) {
    if (!profile[key]) fail(ErrorCode::InvalidInput, "The profile {} has no {}", location, key);
    return std::string(trim(profile[key].text()));
  };
  const std::string type = profile["type"].text();
  if (type == "basic")
    return Credentials({.token = basic_authorization(required("username"), required("password"))});
  if (type == "oauth_client_credentials") {
    Fields form = {{"grant_type", "client_credentials"}};
    if (profile["scope"]) form.emplace_back("scope", profile["scope"].text());
    HttpRequest request{"POST", required("tokenEndpoint")};
    request.headers["authorization"] =
        basic_authorization(required("clientId"), required("clientSecret"));
    request.set_body(format_query(form), "application/x-www-form-urlencoded");
    return {profile.json(), [request, http] {
              Credential credential = oauth_token(send(request, http), request.url);
              credential.token.insert(0, "Bearer ");
              return credential;
            }};
  }
  if (!type.empty() && type != "bearer_token")
    fail(ErrorCode::Unsupported,
         "The profile {} is of the type '{}'. Deltaic knows bearer_token, oauth_client_credentials "
         "and basic",
         location, type);
  const std::string expiry = profile["expirationTime"].text();
  if (const auto time = parse_timestamp(expiry);
      time && time->micros < now_millis() * kMicrosPerMilli)
    fail(ErrorCode::Forbidden, "The token in {} expired at {}. Ask the provider for a new one",
         location, expiry);
  return Credentials({.token = "Bearer " + required("bearerToken")});
}

}  // namespace

SharingProfile::SharingProfile(const std::string& location, const Settings& settings)
    : http_(StorageOptions(Vendor::Web, settings.storage).http()) {
  const size_t query =
      is_remote_url(location) ? std::min(location.find('?'), location.size()) : location.size();
  const size_t name = location.rfind('/', query) + 1;
  const auto folder =
      open_store((name == 0 ? "." : location.substr(0, name)) + location.substr(query), settings);
  const std::string file = location.substr(name, query - name);
  location_ = folder->locate(file);
  const BufferPtr bytes = folder->read(file);
  if (!bytes) fail(ErrorCode::InvalidInput, "There is no Delta Sharing profile at {}", location_);
  const JsonValue profile(without_byte_order_mark(view_of(*bytes)));
  const auto version = profile["shareCredentialsVersion"].integer();
  endpoint_ = trim(profile["endpoint"].text());
  if (!version || !endpoint_.starts_with("http"))
    fail(ErrorCode::InvalidInput,
         "{} is not a Delta Sharing profile, which is JSON with a shareCredentialsVersion and an "
         "http(s) endpoint",
         location_);
  if (*version > kLatestProfileVersion)
    fail(ErrorCode::Unsupported, "The profile {} has version {}. Deltaic knows up to {}", location_,
         *version, kLatestProfileVersion);
  while (endpoint_.ends_with('/')) endpoint_.pop_back();
  credentials_ = credentials_of(profile, location_, http_);
}

HttpResponse SharingProfile::call(HttpRequest request) const {
  request.url.insert(0, endpoint_);
  return credentials_.send(std::move(request), http_,
                           [](HttpRequest& attempt, const Credential& credential) {
                             attempt.headers["authorization"] = credential.token;
                           });
}

}  // namespace deltaic
