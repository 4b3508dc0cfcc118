#include "catalog/sharing_client.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/fail.h"
#include "base/interrupt.h"
#include "base/text.h"

namespace deltaic {
namespace {

constexpr auto kFilesPerPage = "10000";
constexpr auto kCapabilities =
    "responseformat=delta,parquet;includeendstreamaction=true;readerfeatures=deletionvectors,"
    "columnmapping,timestampntz,"
    "typewidening,typewidening-preview,varianttype,varianttype-preview,variantshredding,"
    "variantshredding-preview";

}  // namespace

SharingClient::SharingClient(SharingProfile profile, std::string_view table)
    : profile_(std::move(profile)), name_(fmt::format("{}#{}", profile_.location(), table)) {
  // Only a share's name may hold dots.
  const auto parts = split(table, '.');
  if (parts.size() < 3 || std::ranges::count(parts, "") > 0)
    fail(ErrorCode::InvalidArgument, "'{}' is not of the form share.schema.table", table);
  const std::string_view schema = parts[parts.size() - 2];
  path_ = fmt::format(
      "/shares/{}/schemas/{}/tables/{}/",
      escape_component(table.substr(0, table.size() - schema.size() - parts.back().size() - 2)),
      escape_component(schema), escape_component(parts.back()));
}

HttpResponse SharingClient::call(HttpRequest request, bool is_about_versions) const {
  request.url.insert(0, path_);
  request.headers["delta-sharing-capabilities"] = kCapabilities;
  const HttpResponse response = profile_.call(std::move(request));
  try {
    return require_ok(response, "read " + name_);
  } catch (const Error& error) {
    if (response.status == 404) throw Error(ErrorCode::TableNotFound, error.what());
    if (response.status == 400 && is_about_versions)
      throw Error(ErrorCode::VersionNotFound, error.what());
    throw;
  }
}

SharingAnswer SharingClient::read_pages(
    const std::function<HttpResponse(const std::string&)>& fetch) const {
  SharingAnswer answer;
  std::set<std::string> seen;
  for (std::string token; seen.insert(token).second;) {
    check_interrupt();
    token = answer.add_page(fetch(token), name_);
    if (token.empty()) return answer;
  }
  fail(ErrorCode::Storage, "The server of {} sends the same page again", name_);
}

int64_t SharingClient::latest_version() const {
  const auto version =
      parse_number<int64_t>(call({.url = "version"}, false).header("delta-table-version"));
  if (!version) fail(ErrorCode::Corrupt, "The server of {} names no version", name_);
  return *version;
}

SharingAnswer SharingClient::definition() const {
  return read_pages([&](const std::string&) { return call({.url = "metadata"}, false); });
}

SharingAnswer SharingClient::files(JsonMembers choice) const {
  const bool travels = choice.contains("version") || choice.contains("timestamp");
  choice["maxFiles"] = kFilesPerPage;
  if (!travels) choice["includeRefreshToken"] = "true";
  return read_pages([&](const std::string& token) {
    if (!token.empty()) {
      choice["pageToken"] = to_json_string(token);
      choice.erase("refreshToken");
    }
    HttpRequest request{"POST", "query"};
    request.set_body(to_json_object(choice));
    return call(std::move(request), travels);
  });
}

SharingAnswer SharingClient::changes(const Fields& range) const {
  return read_pages([&](const std::string& token) {
    Fields query = range;
    query.insert(query.end(), {{"includeHistoricalMetadata", "true"}, {"maxFiles", kFilesPerPage}});
    if (!token.empty()) query.emplace_back("pageToken", token);
    return call({.url = "changes", .query = std::move(query)}, true);
  });
}

}  // namespace deltaic
