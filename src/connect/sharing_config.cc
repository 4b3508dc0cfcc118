#include "connect/sharing_config.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <limits>
#include <set>
#include <string_view>

#include "base/fail.h"
#include "base/text.h"

namespace deltaic {
namespace {

constexpr size_t kLongestName = 255;
constexpr int64_t kLongestUrlSeconds = 7 * 86'400L;
constexpr int64_t kYearMillis = 366 * 86'400'000L;

template <class... Args>
[[noreturn]] void reject(const YAML::Node& node, fmt::format_string<Args...> message,
                         Args&&... args) {
  throw YAML::Exception(node.Mark(), fmt::format(message, std::forward<Args>(args)...));
}

void require_keys(const YAML::Node& node, const std::vector<std::string>& known) {
  if (!node.IsMap()) reject(node, "expected keys such as '{}:'", known[0]);
  std::set<std::string> seen;
  for (const auto& entry : node) {
    const std::string& key = entry.first.Scalar();
    if (std::ranges::count(known, key) == 0)
      reject(entry.first, "the key '{}' is unknown{}", key, suggestion(key, known));
    if (!seen.insert(key).second) reject(entry.first, "the key '{}' is given twice", key);
  }
}

template <class T>
void read(const YAML::Node& map, const char* key, T& value, std::string_view kind = "text") {
  const YAML::Node node = map[key];
  if (node && !node.IsNull() && !YAML::convert<T>::decode(node, value))
    reject(node, "{} must be {}", key, kind);
}

template <class T>
void read_number(const YAML::Node& map, const char* key, T& value, int64_t least, int64_t most) {
  const std::string kind = fmt::format("a number from {} to {}", least, most);
  read(map, key, value, kind);
  if (value < least || value > most) reject(map[key], "{} must be {}", key, kind);
}

/// The items of a list, each with a name that the protocol allows and no other item has.
template <class Item>
std::vector<Item> read_list(const YAML::Node& map, const std::string& key,
                            Item (*read_item)(const YAML::Node&)) {
  const YAML::Node list = map[key];
  if (!list || list.IsNull()) return {};
  if (!list.IsSequence()) reject(list, "{} must be a list, whose items start with '- name:'", key);
  const auto is_barred = [&](unsigned char c) {
    return c <= ' ' || c == '/' || c == 0x7F || (c == '.' && key != "shares");
  };
  std::vector<Item> items;
  std::set<std::string> names;
  for (const YAML::Node& node : list) {
    std::string& name = items.emplace_back(read_item(node)).name;
    read(node, "name", name);
    if (name.empty() || name.size() > kLongestName || !is_valid_utf8(name) ||
        std::ranges::any_of(name, is_barred))
      reject(node,
             "'{}' is no name. One has 1 to {} characters and no spaces or slashes, and only a "
             "share's has dots",
             name, kLongestName);
    if (!names.insert(fold_case(name)).second) reject(node, "the name '{}' is given twice", name);
  }
  return items;
}

SharingConfig::Table read_table(const YAML::Node& node) {
  require_keys(node, {"name", "location", "id", "historyShared", "startVersion"});
  SharingConfig::Table table;
  read(node, "location", table.location);
  read(node, "id", table.id);
  read(node, "historyShared", table.shares_history, "true or false");
  read_number(node, "startVersion", table.first_version, 0, std::numeric_limits<int64_t>::max());
  if (table.location.empty()) reject(node, "a table needs a location");
  return table;
}

SharingConfig::Schema read_schema(const YAML::Node& node) {
  require_keys(node, {"name", "tables"});
  return {.tables = read_list(node, "tables", read_table)};
}

SharingConfig::Share read_share(const YAML::Node& node) {
  require_keys(node, {"name", "schemas"});
  return {.schemas = read_list(node, "schemas", read_schema)};
}

}  // namespace

SharingConfig read_sharing_config(const std::string& path) try {
  const YAML::Node root = YAML::LoadFile(path);
  require_keys(
      root, {"shares", "host", "port", "endpoint", "authorization", "preSignedUrlTimeoutSeconds",
             "queryTablePageSizeLimit", "queryTablePageTokenTtlMs", "refreshTokenTtlMs", "ssl",
             // These tune the reference server, and change nothing here.
             "version", "deltaTableCacheSize", "stalenessAcceptable", "evaluatePredicateHints",
             "evaluateJsonPredicateHints", "evaluateJsonPredicateHintsV2", "requestTimeoutSeconds",
             "perfLoggingEnabled"});
  if (root["ssl"] && !root["ssl"].IsNull())
    reject(root["ssl"], "this server has no TLS. Leave out ssl, and put a proxy before it");
  SharingConfig config{.shares = read_list(root, "shares", read_share)};
  read(root, "host", config.host);
  read(root, "endpoint", config.endpoint);
  read_number(root, "port", config.port, 0, std::numeric_limits<uint16_t>::max());
  read_number(root, "preSignedUrlTimeoutSeconds", config.url_seconds, 1, kLongestUrlSeconds);
  read_number(root, "queryTablePageSizeLimit", config.most_files_per_page, 1,
              std::numeric_limits<int32_t>::max());
  read_number(root, "queryTablePageTokenTtlMs", config.page_token_millis, 1, kYearMillis);
  read_number(root, "refreshTokenTtlMs", config.refresh_token_millis, 1, kYearMillis);
  if (const YAML::Node authorization = root["authorization"];
      authorization && !authorization.IsNull()) {
    require_keys(authorization, {"bearerToken"});
    read(authorization, "bearerToken", config.token);
  }
  config.token = std::string(trim(config.token));
  if (config.token.empty())
    fail(ErrorCode::InvalidInput,
         "{} has no authorization.bearerToken, and nothing is shared without one", path);
  // An empty host would mean every interface.
  if (trim(config.host).empty()) reject(root["host"], "host is empty");
  if (!config.endpoint.starts_with('/')) config.endpoint.insert(0, "/");
  while (config.endpoint.ends_with('/')) config.endpoint.pop_back();
  return config;
} catch (const YAML::BadFile&) {
  fail(ErrorCode::InvalidInput, "Cannot open {}", path);
} catch (const YAML::Exception& error) {
  fail(ErrorCode::InvalidInput, "{}, line {}: {}", path, std::max(error.mark.line, 0) + 1,
       error.msg);
} catch (const std::ios_base::failure&) {
  fail(ErrorCode::InvalidInput, "Cannot read {}", path);
}

}  // namespace deltaic
