#include "storage/aws_credentials.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"
#include "net/crypto.h"
#include "net/xml.h"
#include "storage/bucket.h"
#include "storage/signature_v4.h"

namespace deltaic {
namespace {

using Profile = std::map<std::string, std::string>;

constexpr int kLongestRoleChain = 8;

/// Its entries from the configuration file, and over them those from the credentials file.
Profile read_profile(const StorageOptions& options, const std::string& name) {
  const char* home = std::getenv("HOME");
  const std::string folder = std::string(home != nullptr ? home : "") + "/.aws/";
  Profile profile;
  for (const std::string& path : {options.get("config_file", folder + "config"),
                                  options.get("shared_credentials_file", folder + "credentials")}) {
    const std::string text = try_read_text(path).value_or("");
    bool is_inside = false;
    for (std::string_view line : split(without_byte_order_mark(text), '\n')) {
      line = trim(line);
      if (line.starts_with('[')) {
        const std::string_view title = trim(line.substr(1, line.find(']') - 1));
        is_inside = (title.starts_with("profile ") ? trim(title.substr(8)) : title) == name;
      } else if (const size_t equals = line.find('='); is_inside && equals != std::string::npos) {
        profile[to_lower(trim(line.substr(0, equals)))] = trim(line.substr(equals + 1));
      }
    }
  }
  return profile;
}

/// The form that processes, containers and instances share.
Credential from_json(const JsonValue& answer, std::string_view source) {
  Credential found{answer["AccessKeyId"].text(), answer["SecretAccessKey"].text(),
                   (answer["Token"] ? answer["Token"] : answer["SessionToken"]).text()};
  if (answer["Expiration"]) found.expires_millis = parse_iso_millis(answer["Expiration"].text());
  if (found.id.empty()) fail(ErrorCode::Forbidden, "{} gave no AWS credentials", source);
  return found;
}

std::string shell_word(const std::string& text) {
  std::string word;
  for (const char c : text) word += c == '\'' ? R"('\'')" : std::string(1, c);
  return '\'' + word + '\'';
}

class Chain {
 public:
  explicit Chain(StorageOptions options) : options_(std::move(options)) {}

  Credential operator()() const {
    const Profile role = {{"role_arn", options_.get("role_arn")},
                          {"role_session_name", options_.get("role_session_name")}};
    if (options_.has("web_identity_token_file") && !options_.has("access_key_id"))
      return assume_with_token(role, options_.get("web_identity_token_file"));
    return options_.has("role_arn") ? assume(role, base()) : base();
  }

  [[nodiscard]] Credential from_options() const {
    if (!options_.has("access_key_id") || !options_.has("secret_access_key"))
      fail(ErrorCode::InvalidArgument, "Give both access_key_id and secret_access_key");
    return {options_.get("access_key_id"), options_.get("secret_access_key"),
            options_.get("session_token")};
  }

 private:
  [[nodiscard]] Credential base() const {
    if (options_.has("access_key_id")) return from_options();
    if (auto found = from_profile(options_.get("profile", "default"), 0)) return *found;
    if (options_.has("profile"))
      fail(ErrorCode::InvalidArgument, "There are no credentials in the AWS profile '{}'",
           options_.get("profile"));
    return from_machine();
  }

  [[nodiscard]] std::optional<Credential> from_profile(const std::string& name, int depth) const {
    if (depth > kLongestRoleChain)
      fail(ErrorCode::InvalidArgument, "The AWS profile '{}' is its own source", name);
    Profile profile = read_profile(options_, name);
    std::optional<Credential> keys;
    if (profile.contains("aws_access_key_id"))
      keys = {profile["aws_access_key_id"], profile["aws_secret_access_key"],
              profile["aws_session_token"]};
    if (profile.contains("web_identity_token_file"))
      return assume_with_token(profile, profile["web_identity_token_file"]);
    if (profile.contains("role_arn") && (depth == 0 || !keys)) {
      if (profile.contains("credential_source"))
        return assume(profile, profile["credential_source"] == "Environment" ? from_environment()
                                                                             : from_machine());
      const auto source = from_profile(profile["source_profile"], depth + 1);
      if (!source) fail(ErrorCode::InvalidArgument, "The AWS profile '{}' has no source", name);
      return assume(profile, *source);
    }
    if (keys) return keys;
    if (profile.contains("credential_process"))
      return from_json(
          run_helper(profile["credential_process"], "The profile's credential_process"), name);
    if (!profile.contains("sso_session") && !profile.contains("sso_start_url")) return std::nullopt;
    return from_json(run_helper("aws configure export-credentials --profile " + shell_word(name),
                                "The AWS command line, which handles single sign-on,"),
                     name);
  }

  static Credential from_environment() {
    return Chain(StorageOptions(Vendor::Aws, {})).from_options();
  }

  [[nodiscard]] Credential from_machine() const {
    std::string url = options_.get("container_credentials_full_uri");
    if (options_.has("container_credentials_relative_uri"))
      url = "http://169.254.170.2" + options_.get("container_credentials_relative_uri");
    if (url.empty()) return from_instance();
    HttpRequest request{.url = url};
    if (options_.has("container_authorization_token_file")) {
      request.headers["authorization"] = read_secret(
          options_.get("container_authorization_token_file"), "container_authorization_token_file");
    } else if (options_.has("container_authorization_token")) {
      request.headers["authorization"] = options_.get("container_authorization_token");
    }
    return from_json(
        require_ok(send(request, metadata_options()), "get the container's credentials").json(),
        url);
  }

  [[nodiscard]] Credential from_instance() const {
    constexpr auto kAdvice =
        "Found no AWS credentials. Give access_key_id and secret_access_key or a profile, or "
        "skip_signature=true for a public bucket";
    if (options_.flag("ec2_metadata_disabled")) throw Error(ErrorCode::Forbidden, kAdvice);
    const std::string base = options_.endpoint("metadata_endpoint", "http://169.254.169.254");
    const auto ask = [&](const HttpRequest& request) {
      return std::string(require_ok(send(request, metadata_options()), "ask the instance").text());
    };
    try {
      const Headers session = {
          {"x-aws-ec2-metadata-token", ask({"PUT",
                                            base + "/latest/api/token",
                                            {},
                                            {{"x-aws-ec2-metadata-token-ttl-seconds", "60"}}})}};
      const std::string roles = base + "/latest/meta-data/iam/security-credentials/";
      const std::string role = escape_component(trim(ask({"GET", roles, {}, session})));
      return from_json(JsonValue(ask({"GET", roles + role, {}, session})), "The instance");
    } catch (const Error& error) {
      if (error.code() == ErrorCode::Cancelled) throw;
      fail(ErrorCode::Forbidden, "{}. {}", kAdvice, error.what());
    }
  }

  [[nodiscard]] Credential assume(Profile role, const Credential& source) const {
    Fields form = {{"Action", "AssumeRole"}};
    if (role.contains("external_id")) form.emplace_back("ExternalId", role["external_id"]);
    return call_sts(std::move(role), std::move(form), source);
  }

  [[nodiscard]] Credential assume_with_token(const Profile& role, const std::string& file) const {
    return call_sts(role,
                    {{"Action", "AssumeRoleWithWebIdentity"},
                     {"WebIdentityToken", read_secret(file, "web_identity_token_file")}},
                    {});
  }

  [[nodiscard]] Credential call_sts(Profile role, Fields form, const Credential& signer) const {
    const std::string region = aws_region(options_);
    const std::string& session = role["role_session_name"];
    form.insert(form.end(), {{"Version", "2011-06-15"},
                             {"RoleArn", role["role_arn"]},
                             {"RoleSessionName", session.empty() ? "deltaic" : session}});
    const std::string usual =
        options_.get("endpoint", fmt::format("https://sts.{}.amazonaws.com", region));
    HttpRequest request{"POST", options_.endpoint("endpoint_url_sts", usual) + '/'};
    request.set_body(format_query(form), "application/x-www-form-urlencoded");
    request.sign = [&](HttpRequest& attempt) { sign_for_aws(attempt, signer, region, "sts"); };
    const XmlAnswer answer(
        require_ok(send(request, options_.http()), "assume the role " + role["role_arn"]));
    if (answer.find("AccessKeyId").empty())
      fail(ErrorCode::Forbidden, "{} gave no AWS credentials", request.url);
    return {answer.find("AccessKeyId"), answer.find("SecretAccessKey"), answer.find("SessionToken"),
            "", parse_iso_millis(answer.find("Expiration"))};
  }

  StorageOptions options_;
};

struct Signer : SignatureV4 {
  Signer(const Credential& credential, const std::string& region, const std::string& service)
      : SignatureV4("AWS4-HMAC-SHA256", fmt::format("{}/{}/aws4_request", region, service)),
        key("AWS4" + credential.secret) {
    for (const std::string_view part : split(scope, '/')) key = hmac_sha256(key, part);
  }

  [[nodiscard]] std::string sign(const std::string& text) const { return hmac_sha256(key, text); }

  std::string key;
};

}  // namespace

Credentials aws_credentials(const StorageOptions& options) {
  if (options.vended) return *options.vended;
  if (options.flag("skip_signature")) return Credentials();
  if ((options.has("access_key_id") || options.has("secret_access_key")) &&
      !options.has("role_arn"))
    return Credentials(Chain(options).from_options());
  return {options.identity(), Chain(options)};
}

std::string aws_region(const StorageOptions& options) {
  std::string region = options.get("region", options.get("default_region"));
  if (region.empty()) region = read_profile(options, options.get("profile", "default"))["region"];
  if (escape_component(region) != region)
    fail(ErrorCode::InvalidArgument, "'{}' is not a region such as eu-west-1", region);
  return region.empty() ? "us-east-1" : region;
}

void sign_for_aws(HttpRequest& request, const Credential& credential, const std::string& region,
                  const std::string& service) {
  if (credential.id.empty()) return;
  const Signer signer(credential, region, service);
  Headers& headers = request.headers;
  headers["host"] = parse_url(request.url).host;
  headers["x-amz-date"] = signer.time;
  if (!credential.token.empty()) headers["x-amz-security-token"] = credential.token;
  if (!headers.contains("x-amz-content-sha256"))
    headers["x-amz-content-sha256"] = to_hex(sha256(request.body));
  const std::string signature =
      signer.sign(signer.text_for(request, headers["x-amz-content-sha256"]));
  headers["authorization"] =
      fmt::format("{} Credential={}/{}, SignedHeaders={}, Signature={}", signer.algorithm,
                  credential.id, signer.scope, signed_headers(headers), to_hex(signature));
}

std::string presign_for_s3(const std::string& url, const Credential& credential,
                           const std::string& region, int64_t seconds) {
  const Signer signer(credential, region, "s3");
  Fields query;
  if (!credential.token.empty()) query.emplace_back("X-Amz-Security-Token", credential.token);
  return signer.presign(url, query, "X-Amz-", credential.id, seconds,
                        [&](const std::string& text) { return signer.sign(text); });
}

}  // namespace deltaic
