#include "connect/sharing_request.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "base/text.h"

namespace deltaic {
namespace {

using enum SharingRequest::Kind;

struct Route {
  std::string_view method;
  std::string_view path;  ///< Each * stands for a name.
  SharingRequest::Kind kind;
};

constexpr auto kRoutes = std::to_array<Route>({
    {"GET", "/files/*", File},
    {"GET", "/shares", Shares},
    {"GET", "/shares/*", Share},
    {"GET", "/shares/*/schemas", Schemas},
    {"GET", "/shares/*/all-tables", AllTables},
    {"GET", "/shares/*/schemas/*/tables", Tables},
    {"GET", "/shares/*/schemas/*/tables/*", Version},
    {"GET", "/shares/*/schemas/*/tables/*/version", Version},
    {"GET", "/shares/*/schemas/*/tables/*/metadata", Metadata},
    {"GET", "/shares/*/schemas/*/tables/*/changes", Changes},
    {"POST", "/shares/*/schemas/*/tables/*/query", Query},
});

SharingRequest route(std::string_view method, std::string_view path) {
  if (method == "HEAD") method = "GET";
  // A profile's endpoint often ends in a slash, to which clients add another.
  while (path.starts_with("//")) path.remove_prefix(1);
  const auto parts = split(path, '/');
  for (const Route& one : kRoutes) {
    std::vector<std::string> names;
    const auto fits = [&](std::string_view wanted, std::string_view part) {
      if (wanted == "*") names.push_back(percent_decode(part));
      return wanted == "*" ? !part.empty() : wanted == part;
    };
    if (one.method != method || !std::ranges::equal(split(one.path, '/'), parts, fits)) continue;
    names.resize(3);
    if (one.kind == File) return {.kind = File, .file_token = names[0]};
    return {one.kind, names[0], names[1], names[2]};
  }
  fail(ErrorCode::TableNotFound, "Delta Sharing has no such request");
}

SharingRequest::Capabilities parse_capabilities(std::string_view header) {
  SharingRequest::Capabilities result;
  const std::string text = to_lower(header);
  for (const std::string_view part : split(text, ';')) {
    const size_t equals = part.find('=');
    if (equals == std::string_view::npos) continue;
    std::set<std::string> values;
    for (const std::string_view value : split(part.substr(equals + 1), ','))
      values.emplace(trim(value));
    const std::string_view key = trim(part.substr(0, equals));
    if (key == "includeendstreamaction") result.wants_last_line = values.contains("true");
    if (key == "responseformat") {
      result.reads_parquet = values.contains("parquet");
      result.reads_delta = values.contains("delta");
    }
    if (key == "readerfeatures") result.features = std::move(values);
  }
  if (!result.reads_parquet && !result.reads_delta)
    fail(ErrorCode::InvalidArgument, "responseformat is parquet or delta");
  return result;
}

/// Those of a query or of a body, as JSON.
class Parameters {
 public:
  explicit Parameters(JsonMembers members) : members_(std::move(members)) {}

  [[nodiscard]] std::optional<std::string> text(const std::string& key) const {
    return member_text(members_, key);
  }

  [[nodiscard]] std::optional<int64_t> count(const std::string& key, int64_t least = 0) const {
    const auto number = member_integer(members_, key);
    if (text(key) && number < least)
      fail(ErrorCode::InvalidArgument, "{} is a whole number from {} on", key, least);
    return number;
  }

  [[nodiscard]] bool flag(const std::string& key) const {
    return to_lower(text(key).value_or("")) == "true";
  }

  void require_at_most_one(const std::vector<std::string>& keys) const {
    if (std::ranges::count_if(keys, [&](const std::string& key) { return text(key).has_value(); }) >
        1)
      fail(ErrorCode::InvalidArgument, "Give only one of {}", join(keys));
  }

 private:
  JsonMembers members_;
};

Parameters parameters_of(const ServerRequest& request, std::string_view query) {
  if (request.method != "POST") {
    JsonMembers members;
    for (const auto& [name, value] : parse_query(query)) members[name] = to_json_string(value);
    return Parameters(std::move(members));
  }
  if (trim(request.body).empty()) return Parameters({});
  auto members = is_valid_json(request.body) ? parse_json_object(request.body) : std::nullopt;
  if (!members) fail(ErrorCode::InvalidArgument, "The body is not a JSON object");
  return Parameters(*std::move(members));
}

void read_choice(const Parameters& given, SharingRequest& request) {
  given.require_at_most_one(
      {"version", "timestamp", "startingVersion", "startingTimestamp", "refreshToken"});
  given.require_at_most_one({"endingVersion", "endingTimestamp"});
  request.version = given.count("version");
  request.time = given.text("timestamp");
  request.range = {given.count("startingVersion"), given.count("endingVersion"),
                   given.text("startingTimestamp"), given.text("endingTimestamp")};
  request.wants_earlier_metadata = request.kind == Query || given.flag("includeHistoricalMetadata");
  request.wants_earlier_protocols = given.flag("includeHistoricalProtocol");
  request.refresh_token = given.text("refreshToken").value_or("");
  request.wants_refresh_token = given.flag("includeRefreshToken") && !request.is_about_history();
  if (request.kind == Changes && !request.is_range())
    fail(ErrorCode::InvalidArgument, "Changes need a startingVersion or a startingTimestamp");
  if (request.kind == Metadata && request.is_range())
    fail(ErrorCode::InvalidArgument, "Metadata is of a version or a timestamp");
}

}  // namespace

SharingRequest parse_sharing_request(const ServerRequest& request, std::string_view endpoint) {
  const std::string_view target = request.target;
  const size_t mark = std::min(target.find('?'), target.size());
  const std::string_view path = target.substr(0, mark);
  SharingRequest result =
      route(request.method, path.starts_with(endpoint) ? path.substr(endpoint.size()) : "");
  if (result.kind == File) return result;

  const auto header = [&](const char* name) {
    return request.headers.contains(name) ? request.headers.at(name) : "";
  };
  result.capabilities = parse_capabilities(header("delta-sharing-capabilities"));
  result.id_scheme = to_lower(header("fileidhash"));
  if (!result.id_scheme.empty() && result.id_scheme != "parquet" && result.id_scheme != "delta")
    fail(ErrorCode::InvalidArgument, "fileidhash is parquet or delta");

  const Parameters given = parameters_of(request, target.substr(std::min(mark + 1, target.size())));
  const bool lists_files = result.kind == Query || result.kind == Changes;
  result.page_size = lists_files ? given.count("maxFiles", 1) : given.count("maxResults");
  result.page_token = given.text("pageToken").value_or("");
  read_choice(given, result);
  for (const JsonValue& hint : JsonValue(given.text("predicateHints").value_or("[]")).items())
    result.sql_hints.push_back(hint.text());
  result.json_hint = given.text("jsonPredicateHints");
  result.limit_hint = given.count("limitHint");
  return result;
}

}  // namespace deltaic
