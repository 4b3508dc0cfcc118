#include "catalog/unity_client.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/fail.h"
#include "catalog/trust.h"
#include "storage/remote_store.h"

namespace deltaic {

namespace {

constexpr auto kVending = "get credentials from Unity Catalog";

bool is_loopback(const std::string& host) {
  const std::string name = host.ends_with(']') ? host : host.substr(0, host.rfind(':'));
  return name == "localhost" || name == "127.0.0.1" || name == "[::1]";
}

}  // namespace

std::optional<UnityClient> UnityClient::attach(const Settings& settings) {
  const StorageOptions options(Vendor::Unity, settings.storage);
  if (!options.has("unity_url")) return std::nullopt;
  return UnityClient(settings, options);
}

UnityClient::UnityClient(Settings settings, const StorageOptions& options)
    : settings_(std::move(settings)),
      http_(options.http()),
      base_(options.endpoint("unity_url")),
      token_(options.get("unity_token")),
      vends_(!options.flag("unity_own_credentials")) {
  constexpr std::string_view kApi = "/api/2.1/unity-catalog";
  if (!base_.ends_with(kApi)) base_ += kApi;
}

HttpResponse UnityClient::call(std::string method, const std::string& path, std::string body,
                               HttpRequest::Kind kind) const {
  HttpRequest request{.method = std::move(method), .url = base_ + path, .kind = kind};
  if (!token_.empty()) request.headers["authorization"] = "Bearer " + token_;
  if (!body.empty()) request.set_body(std::move(body));
  return send(request, http_);
}

std::vector<JsonValue> UnityClient::list(const std::string& kind, const Fields& query) const {
  std::vector<JsonValue> items;
  for (std::string page;;) {
    Fields paged = query;
    if (!page.empty()) paged.emplace_back("page_token", page);
    const JsonValue answer =
        require_ok(call("GET", fmt::format("/{}?{}", kind, format_query(paged))),
                   "list Unity Catalog's " + kind)
            .json();
    std::ranges::move(answer[kind].items(), std::back_inserter(items));
    if (page = answer["next_page_token"].text(); page.empty()) return items;
  }
}

std::shared_ptr<Store> UnityClient::open(const std::string& location,
                                         const std::string& path) const {
  // A server on this machine may keep its tables on this machine's disk.
  if (is_remote_url(location) || !is_loopback(parse_url(base_).host))
    require_trusted(location, base_, settings_);
  if (!is_remote_url(location) || !vends_) return open_store(location, settings_);
  const auto fetch = [client = *this, location, path] {
    return path.empty() ? client.path_credential(location) : client.table_credential(path);
  };
  return make_remote_store(location, settings_.storage,
                           Credentials(to_json_list({base_, token_, location, path}), fetch));
}

Credential UnityClient::table_credential(const std::string& path) const {
  HttpResponse response = call("GET", path + "?operation=READ_WRITE");
  if (response.status == 403) response = call("GET", path + "?operation=READ");
  const auto vended = require_ok(response, kVending).json()["storage-credentials"].items();
  if (vended.empty()) fail(ErrorCode::Forbidden, "Unity Catalog gave no credentials");
  const JsonValue config = vended[0]["config"];
  return {config["s3.access-key-id"].text(), config["s3.secret-access-key"].text(),
          config["s3.session-token"].text() + config["gcs.oauth-token"].text(),
          config["azure.sas-token"].text(),
          vended[0]["expiration-time-ms"].integer().value_or(Credential().expires_millis)};
}

Credential UnityClient::path_credential(const std::string& location) const {
  const std::string body = to_json_texts({{"url", location}, {"operation", "PATH_CREATE_TABLE"}});
  const JsonValue vended =
      require_ok(call("POST", "/temporary-path-credentials", body), kVending).json();
  const JsonValue aws = vended["aws_temp_credentials"];
  return {aws["access_key_id"].text(), aws["secret_access_key"].text(),
          aws["session_token"].text() + vended["gcp_oauth_token"]["oauth_token"].text(),
          vended["azure_user_delegation_sas"]["sas_token"].text(),
          vended["expiration_time"].integer().value_or(Credential().expires_millis)};
}

std::string UnityClient::path_of(const FullName& name) {
  std::string path = fmt::format("/delta/v1/catalogs/{}/schemas/{}", escape_component(name[0]),
                                 escape_component(name[1]));
  return name.size() == 2 ? path : path + "/tables/" + escape_component(name[2]);
}

}  // namespace deltaic
