#include "connect/crate_client.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <utility>

#include "base/fail.h"
#include "base/text.h"

namespace deltaic {
namespace {

constexpr int64_t kUnknownTable = 4041;
constexpr int64_t kUnknownSchema = 4045;

/// The server says nothing until a statement has ended.
constexpr std::chrono::minutes kLongestStatement(30);

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string first_given(std::initializer_list<std::string> choices) {
  return *std::ranges::find_if(choices.begin(), choices.end() - 1,
                               [](const std::string& text) { return !text.empty(); });
}

Url parse_cluster_url(std::string text) {
  const size_t start = text.find("://") + 3;
  const size_t end = std::min(text.find_first_of("/?", start), text.size());
  // Whatever else this is, it may be a password, so it is not shown.
  if (!is_remote_url(text) || text.find('@', end) != std::string::npos ||
      text.find_first_of(" #\\", start) < end) {
    fail(ErrorCode::InvalidArgument,
         "A cluster's URL is like crate://user:password@host:4200/schema/table, with any of / ? # "
         "@ in a name or password escaped");
  }
  if (end == start || text[end - 1] == '@') text.insert(end, "localhost");
  return parse_url(text);
}

}  // namespace

CrateClient::CrateClient(std::string url, const std::string& own_schema,
                         const std::string& own_table)
    : http_{.timeout = kLongestStatement} {
  const Url parsed =
      parse_cluster_url(first_given({std::move(url), variable("CRATEDB_CLUSTER_URL"), "crate://"}));
  if (parsed.scheme != "crate" && parsed.scheme != "http" && parsed.scheme != "https")
    fail(ErrorCode::InvalidArgument, "A cluster's URL starts with crate://, http:// or https://");
  bool has_tls = parsed.scheme == "https";
  for (const auto& [name, value] : parsed.query) {
    if (name == "ssl" && (to_lower(value) == "true" || to_lower(value) == "false")) {
      has_tls |= to_lower(value) == "true";
    } else if (name == "if-exists" &&
               (value == "fail" || value == "replace" || value == "append")) {
      if_exists = value;
    } else if (name == "batch-size") {
      batch_size = parse_batch_size(value);
    } else if (name == "ca_cert") {
      http_.certificates = value;
      has_tls = true;
    } else {
      fail(ErrorCode::InvalidArgument,
           "Cannot use the option '{}'. A cluster's are ssl=true, ca_cert=FILE, batch-size=N and "
           "if-exists=fail, replace or append",
           name);
    }
  }
  const bool has_port = parsed.host.find(':') != std::string::npos && !parsed.host.ends_with(']');
  url_ = fmt::format("{}://{}{}/_sql", has_tls ? "https" : "http", parsed.host,
                     has_port || parsed.scheme != "crate" ? "" : ":4200");
  if (const std::string user = first_given({parsed.user, variable("CRATEDB_USERNAME")});
      !user.empty())
    authorization_ =
        basic_authorization(user, first_given({parsed.password, variable("CRATEDB_PASSWORD")}));

  auto names = split(parsed.path, '/');
  std::erase(names, "");
  if (names.size() > 2) fail(ErrorCode::InvalidArgument, "A cluster's URL ends in /schema/table");
  names.resize(2);
  schema = first_given({own_schema, percent_decode(names[0]), variable("CRATEDB_SCHEMA"), "doc"});
  table = first_given({own_table, percent_decode(names[1]), variable("CRATEDB_TABLE")});
}

std::string CrateClient::quoted(const std::string& name) const {
  if (table.empty())
    fail(ErrorCode::InvalidArgument, "Name CrateDB's table, as in crate://host:4200/schema/table");
  return enclose(schema, '"') + '.' + enclose(name.empty() ? table : name, '"');
}

HttpResponse CrateClient::send(const std::string& statement, JsonMembers more, bool may_repeat,
                               HttpConnection* connection) const {
  HttpRequest request{.method = "POST",
                      .url = url_,
                      .query = {{"types", "true"}},
                      .kind = may_repeat ? HttpRequest::Kind::CleanUp : HttpRequest::Kind::Once,
                      .connection = connection};
  if (!authorization_.empty()) request.headers["authorization"] = authorization_;
  more["stmt"] = to_json_string(statement);
  request.set_body(to_json_object(more));
  return deltaic::send(request, http_);
}

JsonValue CrateClient::run(const std::string& statement, JsonMembers more) const {
  return require_ok(send(statement, std::move(more), false), "run a statement in CrateDB").json();
}

std::optional<JsonValue> CrateClient::try_run(const std::string& statement,
                                              JsonMembers more) const {
  const HttpResponse response = send(statement, std::move(more), true);
  const auto code = response.json()["error"]["code"].integer();
  if (code == kUnknownTable || code == kUnknownSchema) return std::nullopt;
  return require_ok(response, "run a statement in CrateDB").json();
}

int64_t parse_batch_size(const std::string& text) {
  const auto size = parse_number<int32_t>(text);
  if (!size || *size < 1)
    fail(ErrorCode::InvalidArgument, "batch-size is a number of rows, not '{}'", text);
  return *size;
}

}  // namespace deltaic
