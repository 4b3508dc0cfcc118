#include "catalog/unity_requests.h"

#include <map>
#include <utility>

#include "base/text.h"
#include "protocol/clustering.h"
#include "protocol/extra_columns.h"
#include "protocol/properties.h"

namespace deltaic {
namespace {

/// The same type with the API's names for its members.
std::string to_api_type(const JsonValue& type) {
  static const std::map<std::string, std::string> kNames = {
      {"elementType", "element-type"},
      {"containsNull", "contains-null"},
      {"keyType", "key-type"},
      {"valueType", "value-type"},
      {"valueContainsNull", "value-contains-null"}};
  if (!type.json().starts_with('{')) return type.json();
  JsonMembers members;
  for (const auto& [key, json] : type.members()) {
    std::string& value = members[kNames.contains(key) ? kNames.at(key) : key];
    value = key == "metadata" ? json : to_api_type(JsonValue(json));
    if (key != "fields") continue;
    std::vector<std::string> fields;
    for (const JsonValue& field : JsonValue(json).items()) fields.push_back(to_api_type(field));
    value = '[' + join(fields, ",") + ']';
  }
  return to_json_object(members);
}

std::string to_api_protocol(const Protocol& protocol) {
  JsonMembers members = {{"min-reader-version", std::to_string(protocol.min_reader_version)},
                         {"min-writer-version", std::to_string(protocol.min_writer_version)}};
  if (protocol.reader_features)
    members["reader-features"] = to_json_list(*protocol.reader_features);
  if (protocol.writer_features)
    members["writer-features"] = to_json_list(*protocol.writer_features);
  return to_json_object(members);
}

/// Those that the catalog knows, each with its one member.
JsonMembers to_api_domains(const std::vector<DomainMetadata>& domains) {
  JsonMembers known;
  for (const DomainMetadata& domain : domains) {
    if (domain.removed ||
        (domain.domain != kClusteringDomain && domain.domain != kRowTrackingDomain))
      continue;
    const char* key =
        domain.domain == kClusteringDomain ? "clusteringColumns" : "rowIdHighWaterMark";
    known[domain.domain] = to_json_object({{key, JsonValue(domain.configuration)[key].json()}});
  }
  return known;
}

/// The catalog shows these among the properties, but works them out itself.
bool is_derived(const std::string& key) {
  return key.starts_with(property::kFeaturePrefix) || key.starts_with("delta.last") ||
         key == property::kMinReaderVersion || key == property::kMinWriterVersion ||
         key == "delta.clusteringColumns" || key == "delta.rowTracking.rowIdHighWaterMark";
}

}  // namespace

std::string unity_creation(const std::string& name, const std::string& location, bool is_managed,
                           const Actions& state, int64_t timestamp) {
  const Metadata& metadata = state.metadata.at(0);
  JsonMembers body = {{"name", to_json_string(name)},
                      {"location", to_json_string(location)},
                      {"table-type", is_managed ? R"("MANAGED")" : R"("EXTERNAL")"},
                      {"columns", to_api_type(JsonValue(metadata.schema_json))},
                      {"partition-columns", to_json_list(metadata.partition_columns)},
                      {"protocol", to_api_protocol(state.protocols.at(0))},
                      {"properties", to_json_texts(metadata.configuration)},
                      {"last-commit-timestamp-ms", std::to_string(timestamp)}};
  if (metadata.description) body["comment"] = to_json_string(*metadata.description);
  if (const JsonMembers domains = to_api_domains(state.domains); !domains.empty())
    body["domain-metadata"] = to_json_object(domains);
  return to_json_object(body);
}

std::vector<std::string> unity_updates(const Actions& commit, const JsonValue& known) {
  std::vector<std::string> updates;
  const auto add = [&](const char* action, const char* key, std::string json) {
    updates.push_back(to_json_object({{"action", to_json_string(action)}, {key, std::move(json)}}));
  };
  for (const Protocol& protocol : commit.protocols)
    add("set-protocol", "protocol", to_api_protocol(protocol));
  for (const Metadata& metadata : commit.metadata) {
    add("set-columns", "columns", to_api_type(JsonValue(metadata.schema_json)));
    add("set-partition-columns", "partition-columns", to_json_list(metadata.partition_columns));
    add("set-properties", "updates", to_json_texts(metadata.configuration));
    if (metadata.description)
      add("set-table-comment", "comment", to_json_string(*metadata.description));
    std::vector<std::string> removed;
    for (const auto& [key, value] : known.members()) {
      if (!is_derived(key) && !metadata.configuration.contains(key)) removed.push_back(key);
    }
    if (!removed.empty()) add("remove-properties", "removals", to_json_list(removed));
  }
  if (const JsonMembers domains = to_api_domains(commit.domains); !domains.empty())
    add("set-domain-metadata", "updates", to_json_object(domains));
  for (const DomainMetadata& domain : commit.domains) {
    if (domain.removed && domain.domain == kClusteringDomain)
      add("remove-domain-metadata", "domains", to_json_list({domain.domain}));
  }
  return updates;
}

}  // namespace deltaic
