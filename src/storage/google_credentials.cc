#include "storage/google_credentials.h"

#include <cstdint>
#include <cstdlib>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"
#include "net/crypto.h"

namespace deltaic {
namespace {

constexpr int64_t kAssertionSeconds = 3600;

JsonValue find_key_file(const StorageOptions& options) {
  if (options.has("service_account_key")) return JsonValue(options.get("service_account_key"));
  for (const char* option : {"service_account", "application_credentials"}) {
    if (options.has(option)) return JsonValue(read_secret(options.get(option), option));
  }
  const char* home = std::getenv("HOME");
  if (home == nullptr) return JsonValue();
  return JsonValue(
      try_read_text(std::string(home) + "/.config/gcloud/application_default_credentials.json")
          .value_or("null"));
}

Credential from_key_file(const JsonValue& file, const HttpOptions& http) {
  const std::string url =
      file["token_uri"] ? file["token_uri"].text() : "https://oauth2.googleapis.com/token";
  if (file["refresh_token"]) {
    Fields form = {{"grant_type", "refresh_token"}};
    for (const char* name : {"client_id", "client_secret", "refresh_token"})
      form.emplace_back(name, file[name].text());
    return exchange_token(url, form, http);
  }
  if (!file["private_key"])
    fail(ErrorCode::InvalidArgument,
         "The Google credentials are neither a service account's JSON key nor a user's");
  const int64_t now = now_millis() / 1000;
  const std::string claims =
      to_json_object({{"iss", file["client_email"].json()},
                      {"scope", R"("https://www.googleapis.com/auth/devstorage.read_write")"},
                      {"aud", to_json_string(url)},
                      {"iat", std::to_string(now)},
                      {"exp", std::to_string(now + kAssertionSeconds)}});
  const std::string text =
      to_base64_url(R"({"alg":"RS256","typ":"JWT"})") + '.' + to_base64_url(claims);
  return exchange_token(
      url,
      {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"},
       {"assertion", text + '.' + to_base64_url(sign_rsa(file["private_key"].text(), text))}},
      http);
}

Credential from_instance(const StorageOptions& options) try {
  const char* host = std::getenv("GCE_METADATA_HOST");
  const std::string base = options.endpoint(
      "metadata_endpoint",
      std::string("http://") + (host != nullptr ? host : "metadata.google.internal"));
  return oauth_token(
      send({.url = base + "/computeMetadata/v1/instance/service-accounts/default/token",
            .headers = {{"metadata-flavor", "Google"}}},
           metadata_options()),
      "the instance");
} catch (const Error& error) {
  if (error.code() == ErrorCode::Cancelled) throw;
  fail(ErrorCode::Forbidden,
       "Found no Google credentials. Give service_account, or skip_signature=true for a public "
       "bucket. {}",
       error.what());
}

}  // namespace

GoogleAccount::GoogleAccount(const StorageOptions& options) {
  const bool needs_file =
      !options.vended && !options.flag("skip_signature") && !options.has("bearer_token");
  const JsonValue file = needs_file ? find_key_file(options) : JsonValue();
  endpoint = options.endpoint("base_url", file["gcs_base_url"] ? file["gcs_base_url"].text()
                                                               : "https://storage.googleapis.com");
  email = file["client_email"].text();
  private_key = file["private_key"].text();
  if (!needs_file || file["disable_oauth"].text() == "true") {
    credentials = options.vended.value_or(Credentials({.token = options.get("bearer_token")}));
    return;
  }
  credentials = {options.identity() + file.json(), [options, file] {
                   return file ? from_key_file(file, options.http()) : from_instance(options);
                 }};
}

}  // namespace deltaic
