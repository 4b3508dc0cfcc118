#include "connect/sharing_listings.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "base/text.h"

namespace deltaic {
namespace {

using enum SharingRequest::Kind;

constexpr int64_t kMostNamesPerPage = 500;

template <class Item>
const Item& find(const std::vector<Item>& items, const std::string& name, std::string_view kind) {
  const auto found = std::ranges::find_if(
      items, [&](const Item& item) { return equals_ignoring_case(item.name, name); });
  if (found == items.end())
    fail(ErrorCode::TableNotFound, "There is no {} '{}'", kind, escape_component(name));
  return *found;
}

std::vector<std::string> items_of(const SharingConfig& config, const SharingRequest& request) {
  std::vector<std::string> items;
  if (request.kind == Shares) {
    for (const SharingConfig::Share& share : config.shares)
      items.push_back(to_json_texts({{"name", share.name}}));
    return items;
  }
  const SharingConfig::Share& share = find(config.shares, request.share, "share");
  const auto* only =
      request.kind == Tables ? &find(share.schemas, request.schema, "schema") : nullptr;
  for (const SharingConfig::Schema& schema : share.schemas) {
    if (request.kind == Schemas)
      items.push_back(to_json_texts({{"name", schema.name}, {"share", share.name}}));
    if (request.kind != AllTables && &schema != only) continue;
    for (const SharingConfig::Table& table : schema.tables) {
      std::map<std::string, std::string> item = {
          {"name", table.name}, {"schema", schema.name}, {"share", share.name}};
      if (!table.id.empty()) item["id"] = table.id;
      items.push_back(to_json_texts(item));
    }
  }
  return items;
}

}  // namespace

const SharingConfig::Table& find_table(const SharingConfig& config, const SharingRequest& request) {
  return find(
      find(find(config.shares, request.share, "share").schemas, request.schema, "schema").tables,
      request.table, "table");
}

std::string list_names(const SharingConfig& config, const SharingRequest& request) {
  if (request.kind == Share)
    return to_json_object(
        {{"share", to_json_texts({{"name", find(config.shares, request.share, "share").name}})}});
  const std::vector<std::string> items = items_of(config, request);
  const auto first = request.page_token.empty() ? 0 : parse_number<size_t>(request.page_token);
  if (!first || *first > items.size())
    fail(ErrorCode::InvalidArgument, "The pageToken is not one of this listing's");
  const auto page = std::span(items).subspan(
      *first,
      std::min<size_t>(items.size() - *first,
                       std::min(request.page_size.value_or(kMostNamesPerPage), kMostNamesPerPage)));
  JsonMembers answer = {{"items", '[' + join(page, ",") + ']'}};
  if (const size_t next = *first + page.size(); next < items.size())
    answer["nextPageToken"] = to_json_string(std::to_string(next));
  return to_json_object(answer);
}

}  // namespace deltaic
