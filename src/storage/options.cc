#include "storage/options.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/text.h"

namespace deltaic {
namespace {

using enum Vendor;

enum class Use : uint8_t {
  Setting,
  Credential,
  Unneeded,  ///< Other libraries take it, and here it would change nothing that matters.
  Refused,   ///< Ignoring it would be unsafe.
};

struct Group {
  std::optional<Vendor> vendor;  ///< Nothing for all.
  Use use;
  std::string_view options;  ///< Each is its plain name, with other names after slashes.
};

constexpr auto kGroups = std::to_array<Group>({
    {{},
     Use::Setting,
     "allow_http allow_invalid_certificates ca_bundle timeout/read_timeout connect_timeout "
     "proxy_url proxy_excludes max_retries retry_timeout trusted_locations"},
    {{},
     Use::Unneeded,
     "default_content_type user_agent http1_only http2_only http2_keep_alive_interval "
     "http2_keep_alive_timeout http2_keep_alive_while_idle http2_max_frame_size pool_idle_timeout "
     "pool_max_idle_per_host randomize_addresses disable_tagging allow_unsafe_rename "
     "mount_allow_unsafe_rename object_store_concurrency_limit backoff_config.init_backoff "
     "backoff_config.max_backoff backoff_config.base"},
    {Aws, Use::Credential,
     "access_key_id secret_access_key session_token/token profile/default_profile "
     "web_identity_token_file role_arn/iam_role_arn/assume_role_arn skip_signature"},
    {Aws, Use::Setting,
     "region default_region endpoint/endpoint_url endpoint_url_s3 endpoint_url_sts "
     "virtual_hosted_style_request addressing_style use_dualstack_endpoint unsigned_payload "
     "checksum_algorithm request_payer disable_bulk_delete server_side_encryption sse_kms_key_id "
     "sse_bucket_key_enabled sse_customer_key_base64 "
     "role_session_name/iam_role_session_name config_file shared_credentials_file "
     "metadata_endpoint/ec2_metadata_service_endpoint ec2_metadata_disabled "
     "container_credentials_relative_uri container_credentials_full_uri "
     "container_authorization_token container_authorization_token_file"},
    {Aws, Use::Unneeded,
     "bucket/bucket_name conditional_put copy_if_not_exists imdsv1_fallback force_credential_load "
     "ec2_metadata_timeout"},
    {Aws, Use::Refused, "locking_provider delta_dynamo_table_name s3_express"},
    {Azure, Use::Credential,
     "account_key/access_key/master_key/key sas_token/sas_key token/bearer_token client_id "
     "client_secret federated_token_file use_azure_cli connection_string skip_signature"},
    {Azure, Use::Setting,
     "account_name/account tenant_id/authority_id authority_host endpoint use_emulator "
     "msi_endpoint/identity_endpoint object_id msi_resource_id"},
    {Azure, Use::Unneeded, "container_name use_fabric_endpoint"},
    {Google, Use::Credential,
     "service_account/service_account_path service_account_key application_credentials "
     "bearer_token skip_signature"},
    {Google, Use::Setting, "base_url/endpoint metadata_endpoint"},
    {Google, Use::Unneeded, "bucket/bucket_name disable_bulk_delete"},
    {Hdfs, Use::Credential, "user/user_name delegation_token"},
    {Hdfs, Use::Setting, "webhdfs_port"},
    {LakeFs, Use::Credential, "access_key_id secret_access_key"},
    {LakeFs, Use::Setting, "endpoint/endpoint_url"},

    {Unity, Use::Credential, "unity_token/unity_access_token/databricks_access_token"},
    {Unity, Use::Setting,
     "unity_url/unity_workspace_url/databricks_workspace_url unity_own_credentials"},
});

/// In the order of `Vendor`, longest first. lakeFS users know the names of S3.
constexpr std::array<std::string_view, 7> kPrefixes = {
    "aws_s3_ aws_", "azure_storage_ azure_", "google_", "hdfs_ hadoop_", "lakefs_ aws_", "http_",
    "unity_"};

/// In the order of `Vendor`.
constexpr std::array<std::string_view, 6> kSchemes = {
    "s3 s3a s3n", "abfs abfss az azure adl wasb wasbs", "gs", "hdfs webhdfs swebhdfs", "lakefs",
    "http https"};

struct Match {
  std::string name;
  Use use;
};

std::optional<Match> match(Vendor vendor, std::string_view given, bool needs_prefix) {
  const std::string lower = to_lower(given);
  std::vector<std::string_view> forms;
  for (const std::string_view prefix : split(kPrefixes[static_cast<size_t>(vendor)], ' ')) {
    if (lower.starts_with(prefix)) forms.push_back(std::string_view(lower).substr(prefix.size()));
  }
  if (needs_prefix && forms.empty()) return std::nullopt;
  forms.push_back(lower);
  for (const Group& group : kGroups) {
    if (group.vendor.value_or(vendor) != vendor) continue;
    for (const std::string_view option : split(group.options, ' ')) {
      const auto names = split(option, '/');
      if (std::ranges::find_first_of(names, forms) != names.end())
        return Match{std::string(names[0]), group.use};
    }
  }
  return std::nullopt;
}

std::optional<bool> parse_flag(std::string_view text) {
  const std::string value = to_lower(trim(text));
  if (value == "true" || value == "1" || value == "yes" || value == "on") return true;
  if (value == "false" || value == "0" || value == "no" || value == "off") return false;
  return std::nullopt;
}

/// Whether an earlier place has the option under any of its names, or has any credential if it is
/// one.
bool is_outranked(Vendor vendor, const Match& option, const Fields& earlier) {
  return std::ranges::any_of(earlier, [&](const auto& field) {
    const auto other = match(vendor, field.first, false);
    if (!other || trim(field.second).empty()) return false;
    return other->name == option.name ||
           (other->name == "endpoint" && option.name == "endpoint_url_s3") ||
           (other->use == Use::Credential && option.use == Use::Credential &&
            parse_flag(field.second) != false);
  });
}

void require_known(const std::string& name) {
  for (size_t vendor = 0; vendor < kPrefixes.size(); ++vendor) {
    if (match(static_cast<Vendor>(vendor), name, false)) return;
  }
  std::vector<std::string> known;
  for (const Group& group : kGroups) {
    for (const std::string_view option : split(group.options, ' ')) {
      const std::string plain(split(option, '/')[0]);
      known.push_back(plain);
      for (const auto prefix :
           split(kPrefixes[static_cast<size_t>(group.vendor.value_or(Aws))], ' '))
        known.push_back(std::string(prefix) + plain);
    }
  }
  fail(ErrorCode::InvalidArgument, "'{}' is not a storage option{}", name,
       suggestion(to_lower(name), known));
}

Fields environment_variables(Vendor vendor) {
  Fields fields;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    // Keys for AWS must not go to another kind of server merely because they are set.
    if (vendor == LakeFs && text.starts_with("AWS_")) continue;
    if (const size_t equals = text.find('='); equals != std::string_view::npos)
      fields.emplace_back(text.substr(0, equals), text.substr(equals + 1));
  }
  return fields;
}

std::chrono::milliseconds parse_time_span(const std::string& name, std::string_view text) {
  static const std::map<std::string_view, double> kUnits = {
      {"", 1e3},  {"ms", 1},    {"s", 1e3},       {"sec", 1e3}, {"seconds", 1e3},
      {"m", 6e4}, {"min", 6e4}, {"minutes", 6e4}, {"h", 36e5}};
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto amount = parse_number<double>(text.substr(0, digits));
  const auto unit = kUnits.find(trim(text.substr(digits)));
  if (!amount || unit == kUnits.end())
    fail(ErrorCode::InvalidArgument, "The option {} is a time such as 30s, not '{}'", name, text);
  return std::chrono::milliseconds(static_cast<int64_t>(std::min(*amount * unit->second, 1e9)));
}

}  // namespace

std::optional<Vendor> vendor_of(std::string_view scheme) {
  for (size_t vendor = 0; vendor < kSchemes.size(); ++vendor) {
    if (std::ranges::count(split(kSchemes[vendor], ' '), scheme) > 0)
      return static_cast<Vendor>(vendor);
  }
  return std::nullopt;
}

StorageOptions::StorageOptions(Vendor vendor, const GivenOptions& given, const Fields& query)
    : vendor_(vendor) {
  for (const auto& [name, value] : query) require_known(name);
  Fields earlier;
  const auto add = [&](const Fields& place, bool needs_prefix) {
    for (const auto& [name, value] : place) {
      const auto option = match(vendor, name, needs_prefix);
      if (!option || trim(value).empty() || is_outranked(vendor, *option, earlier)) continue;
      if (option->use == Use::Refused && parse_flag(value) != false) {
        fail(ErrorCode::Unsupported,
             "Deltaic commits with a conditional PUT to a general bucket, and cannot honour {}",
             name);
      }
      values_.try_emplace(option->name, trim(value));
    }
    earlier.insert(earlier.end(), place.begin(), place.end());
  };
  add(query, false);
  add({given.begin(), given.end()}, false);
  add(environment_variables(vendor), true);
}

std::string StorageOptions::get(const std::string& name, std::string_view fallback) const {
  return has(name) ? values_.at(name) : std::string(fallback);
}

bool StorageOptions::flag(const std::string& name, bool fallback) const {
  if (!has(name)) return fallback;
  if (const auto value = parse_flag(get(name))) return *value;
  fail(ErrorCode::InvalidArgument, "The option {} is true or false, not '{}'", name, get(name));
}

std::string StorageOptions::endpoint(const std::string& name, std::string_view fallback) const {
  std::string text = get(name, fallback);
  if (text.empty()) return text;
  if (!is_remote_url(text)) text.insert(0, "https://");
  const Url url = parse_url(text);
  if ((url.scheme != "http" && url.scheme != "https") || !url.user.empty() || !url.query.empty())
    fail(ErrorCode::InvalidArgument, "The option {} is a URL such as https://host:9000", name);
  return url.origin() + url.path.substr(0, url.path.find_last_not_of('/') + 1);
}

HttpOptions StorageOptions::http() const {
  HttpOptions options{.allows_plain_http = flag("allow_http", true),
                      .verifies_certificates = !flag("allow_invalid_certificates"),
                      .certificates = get("ca_bundle"),
                      .proxy = get("proxy_url"),
                      .proxy_excludes = get("proxy_excludes")};
  for (const auto& [name, span] : {std::pair("timeout", &options.timeout),
                                   std::pair("connect_timeout", &options.connect_timeout),
                                   std::pair("retry_timeout", &options.retry_timeout)}) {
    if (has(name)) *span = parse_time_span(name, get(name));
  }
  const auto retries =
      parse_number<uint16_t>(get("max_retries", std::to_string(options.max_retries)));
  if (!retries) fail(ErrorCode::InvalidArgument, "The option max_retries is a whole number");
  options.max_retries = *retries;
  return options;
}

std::string StorageOptions::identity() const {
  return fmt::format("{}{}", static_cast<int>(vendor_), to_json_texts(values_));
}

void require_known_options(const GivenOptions& given) {
  for (const auto& [name, value] : given) require_known(name);
}

GivenOptions with_query_of(std::string_view location, GivenOptions given) {
  if (!is_remote_url(location)) return given;
  const Url url = parse_url(location);
  // A catalog's table may be on any vendor's store.
  const auto vendor = vendor_of(url.scheme);
  for (size_t index = 0; index < kPrefixes.size(); ++index) {
    const auto one = static_cast<Vendor>(index);
    if (vendor.value_or(one) != one) continue;
    std::erase_if(given, [&](const auto& entry) {
      const auto option = match(one, entry.first, false);
      return option && is_outranked(one, *option, url.query);
    });
  }
  for (const auto& [name, value] : url.query) given[name] = value;
  return given;
}

}  // namespace deltaic
