#include "catalog/unity.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"
#include "catalog/unity_requests.h"
#include "catalog/unity_store.h"
#include "protocol/paths.h"

namespace deltaic {
namespace {

constexpr std::array kCollections = {"catalogs", "schemas", "tables"};
constexpr std::array kParentKeys = {"catalog_name", "schema_name"};

}  // namespace

CatalogEntries Unity::entries(const FullName& scope) const {
  CatalogEntries entries;
  FullName parent;
  Fields query;
  while (true) {
    for (const JsonValue& item : client_.list(kCollections[parent.size()], query)) {
      FullName name = parent;
      name.push_back(fold_case(item["name"].text()));
      entries[name] = {item["storage_location"].text(), item["table_type"].text() == "MANAGED",
                       item["comment"].text()};
    }
    if (parent.size() == std::min(scope.size(), kParentKeys.size())) return entries;
    query.emplace_back(kParentKeys[parent.size()], scope[parent.size()]);
    parent.push_back(scope[parent.size()]);
    if (!entries.contains(parent)) return entries;
  }
}

std::shared_ptr<Store> Unity::try_open(const FullName& table) const {
  const HttpResponse response = client_.call("GET", UnityClient::path_of(table));
  if (response.status == 404) return nullptr;
  return open_unity_store(client_, table,
                          require_ok(response, "load " + display_name(table)).json());
}

std::shared_ptr<Store> Unity::open(const FullName& table) const {
  if (auto store = try_open(table)) return store;
  require_entry(entries(table), table);
  fail(ErrorCode::Unsupported,
       "Unity Catalog lists {}, but does not serve it through its Delta API", display_name(table));
}

std::shared_ptr<Store> Unity::prepare(const FullName& table,
                                      const std::optional<std::string>& location) const {
  require_entry(entries({table[0]}), {table[0], table[1]});
  if (!location) return stage_unity_store(client_, table);
  return client_.open(*location);
}

void Unity::adopt(const FullName& table, const Snapshot& snapshot) const {
  Actions state{.protocols = {snapshot.definition().protocol},
                .metadata = {snapshot.definition().metadata}};
  for (const auto& [name, domain] : snapshot.markers().domains) state.domains.push_back(domain);
  const std::string location = snapshot.store()->locate();
  const std::string body =
      unity_creation(table[2], location.starts_with('/') ? absolute_uri(location) : location, false,
                     state, now_millis());
  const HttpResponse response =
      client_.call("POST", UnityClient::path_of({table[0], table[1]}) + "/tables", body);
  const auto winner = response.status == 409 ? try_open(table) : nullptr;
  if (!winner || winner->locate() != location)
    require_ok(response, "create " + display_name(table));
}

bool Unity::create(const FullName& name, const std::string& comment) const {
  if (entries({name.begin(), name.end() - 1}).contains(name)) return false;
  std::map<std::string, std::string> body = {{"name", name.back()}, {"comment", comment}};
  if (name.size() == 2) body["catalog_name"] = name[0];
  const HttpResponse response =
      client_.call("POST", fmt::format("/{}", kCollections[name.size() - 1]), to_json_texts(body));
  return response.status != 409 && require_ok(response, "create " + display_name(name)).ok();
}

void Unity::drop(const FullName& name, bool if_exists, bool cascades) const {
  const std::string path = fmt::format("/{}/{}?force={}", kCollections[name.size() - 1],
                                       escape_component(join(name, ".")), cascades);
  const HttpResponse response = client_.call("DELETE", path);
  if (response.status != 404) {
    require_ok(response, "drop " + display_name(name));
  } else if (!if_exists) {
    require_entry(entries(name), name);
  }
}

void Unity::rename(const FullName& table, const FullName& target) const {
  if (!is_within(target, {table[0], table[1]}))
    fail(ErrorCode::Unsupported, "Unity Catalog renames a table only within its schema");
  require_ok(client_.call("POST", UnityClient::path_of(table) + "/rename",
                          to_json_texts({{"new-name", target[2]}})),
             "rename " + display_name(table));
}

}  // namespace deltaic
