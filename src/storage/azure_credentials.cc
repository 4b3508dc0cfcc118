#include "storage/azure_credentials.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <string_view>
#include <utility>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"
#include "net/crypto.h"
#include "storage/bucket.h"

namespace deltaic {
namespace {

constexpr auto kResource = "https://storage.azure.com/";
constexpr auto kApiVersion = "2023-11-03";

// Every emulator has this account, whose key Microsoft publishes.
constexpr auto kEmulatorAccount = "devstoreaccount1";
constexpr auto kEmulatorKey =
    "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==";

Credential from_principal(const StorageOptions& options) {
  if (!options.has("tenant_id") || !options.has("client_id"))
    fail(ErrorCode::InvalidArgument, "A service principal needs both tenant_id and client_id");
  Fields form = {{"grant_type", "client_credentials"},
                 {"client_id", options.get("client_id")},
                 {"scope", std::string(kResource) + ".default"}};
  if (options.has("client_secret")) {
    form.emplace_back("client_secret", options.get("client_secret"));
  } else {
    form.emplace_back("client_assertion_type",
                      "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
    form.emplace_back("client_assertion",
                      read_secret(options.get("federated_token_file"), "federated_token_file"));
  }
  return exchange_token(
      fmt::format("{}/{}/oauth2/v2.0/token",
                  options.endpoint("authority_host", "https://login.microsoftonline.com"),
                  escape_component(options.get("tenant_id"))),
      form, options.http());
}

Credential from_command_line() {
  const JsonValue answer =
      run_helper(fmt::format("az account get-access-token --output json --resource {}", kResource),
                 "The Azure command line");
  return {.token = answer["accessToken"].text(),
          .expires_millis = answer["expires_on"].integer().value_or(0) * 1000};
}

Credential from_managed_identity(const StorageOptions& options) try {
  const char* service = std::getenv("IDENTITY_ENDPOINT");
  const char* header = std::getenv("IDENTITY_HEADER");
  HttpRequest request{
      .url = options.get(
          "msi_endpoint",
          service != nullptr ? service : "http://169.254.169.254/metadata/identity/oauth2/token"),
      .query = {{"api-version", "2019-08-01"}, {"resource", kResource}},
      .headers = {{"metadata", "true"}}};
  if (header != nullptr) request.headers["x-identity-header"] = header;
  for (const auto& [option, name] :
       {std::pair("client_id", "client_id"), std::pair("object_id", "object_id"),
        std::pair("msi_resource_id", "msi_res_id")}) {
    if (options.has(option)) request.query.emplace_back(name, options.get(option));
  }
  return oauth_token(send(request, metadata_options()), "the managed identity");
} catch (const Error& error) {
  if (error.code() == ErrorCode::Cancelled) throw;
  fail(ErrorCode::Forbidden,
       "Found no Azure credentials. Give account_key, sas_token or a service principal, or "
       "use_azure_cli=true. {}",
       error.what());
}

/// The parts of a connection string, by their names in lower case.
std::map<std::string, std::string> parse_connection(const std::string& text) {
  std::map<std::string, std::string> parts;
  for (const std::string_view part : split(text, ';')) {
    if (const size_t equals = part.find('='); equals != std::string_view::npos)
      parts[to_lower(trim(part.substr(0, equals)))] = trim(part.substr(equals + 1));
  }
  return parts;
}

Credentials find_credentials(const StorageOptions& options, const std::string& key,
                             const std::string& sas) {
  if (options.vended) return *options.vended;
  if (options.flag("skip_signature")) return Credentials();
  if (options.has("token")) return Credentials({.token = options.get("token")});
  if (!sas.empty()) return Credentials({.signed_query = sas});
  if (!key.empty()) {
    const auto secret = from_base64(key);
    if (!secret) fail(ErrorCode::InvalidArgument, "The Azure account key is not in Base64");
    return Credentials({.secret = *secret});
  }
  return {options.identity(), [options] {
            if (options.has("client_secret") || options.has("federated_token_file"))
              return from_principal(options);
            return options.flag("use_azure_cli") ? from_command_line()
                                                 : from_managed_identity(options);
          }};
}

}  // namespace

AzureAccount::AzureAccount(const Url& url, const StorageOptions& options) {
  auto connection = parse_connection(options.get("connection_string"));
  const bool is_emulator =
      options.flag("use_emulator") || connection.contains("usedevelopmentstorage");
  if (is_emulator) {
    connection.try_emplace("accountname", kEmulatorAccount);
    connection.try_emplace("accountkey", kEmulatorKey);
    const char* address = std::getenv("AZURITE_BLOB_STORAGE_URL");
    connection.try_emplace("blobendpoint", address != nullptr ? address : "http://127.0.0.1:10000");
  }
  connection.try_emplace("endpointsuffix", "core.windows.net");
  name = url.user.empty() ? options.get("account_name", connection["accountname"])
                          : url.host.substr(0, url.host.find('.'));
  if (name.empty() || escape_component(name) != name)
    fail(ErrorCode::InvalidArgument,
         "Give the Azure account_name, or a URL such as "
         "abfss://container@account.dfs.core.windows.net/path");
  std::string host = fmt::format("{}.blob.{}", name, connection["endpointsuffix"]);
  if (const size_t service = url.host.find(".dfs."); !url.user.empty() && url.host != name)
    host = service == std::string::npos ? url.host
                                        : std::string(url.host).replace(service, 5, ".blob.");
  connection.try_emplace("blobendpoint", host);
  endpoint = options.endpoint("endpoint", connection["blobendpoint"]);
  if (is_emulator && !endpoint.ends_with('/' + name)) endpoint += '/' + name;
  credentials = find_credentials(options, options.get("account_key", connection["accountkey"]),
                                 options.get("sas_token", connection["sharedaccesssignature"]));
}

void AzureAccount::sign(HttpRequest& request, const Credential& credential) const {
  Headers& headers = request.headers;
  headers["x-ms-version"] = kApiVersion;
  headers["x-ms-date"] = fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(std::time(nullptr)));
  const std::string_view sas = credential.signed_query;
  std::ranges::copy(parse_query(sas.substr(sas.starts_with('?') ? 1 : 0)),
                    std::back_inserter(request.query));
  if (!credential.token.empty()) headers["authorization"] = "Bearer " + credential.token;
  if (credential.secret.empty()) return;

  const auto header = [&](const char* key) { return headers.contains(key) ? headers.at(key) : ""; };
  const int64_t size = request.body_size();
  // The empty lines are for standard headers that are never sent.
  std::string text = fmt::format("{}\n\n\n{}\n\n{}\n\n\n\n{}\n\n{}\n", request.method,
                                 size > 0 ? std::to_string(size) : "", header("content-type"),
                                 header("if-none-match"), header("range"));
  for (const auto& [key, value] : headers) {
    if (key.starts_with("x-ms-")) text += fmt::format("{}:{}\n", key, value);
  }
  text += '/' + name + parse_url(request.url).path;
  std::map<std::string, std::string> query;
  for (const auto& [key, value] : request.query) query[to_lower(key)] = value;
  for (const auto& [key, value] : query) text += fmt::format("\n{}:{}", key, value);
  headers["authorization"] =
      fmt::format("SharedKey {}:{}", name, to_base64(hmac_sha256(credential.secret, text)));
}

Fields AzureAccount::read_signature(const std::string& container, const std::string& blob,
                                    int64_t until_millis, const std::string& key) const {
  const std::string expiry =
      format_timestamp(until_millis * kMicrosPerMilli, 'T', Fraction::Shortest) + 'Z';
  // The empty lines are for the parts of a service signature that are not used.
  const std::string text = fmt::format("r\n\n{}\n/blob/{}/{}/{}\n\n\n\n{}\nb\n\n\n\n\n\n\n", expiry,
                                       name, container, blob, kApiVersion);
  return {{"sv", kApiVersion},
          {"sr", "b"},
          {"sp", "r"},
          {"se", expiry},
          {"sig", to_base64(hmac_sha256(key, text))}};
}

}  // namespace deltaic
