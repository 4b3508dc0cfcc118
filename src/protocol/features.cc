#include "protocol/features.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/text.h"
#include "protocol/properties.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

constexpr int kMappingReaderVersion = 2;
constexpr int kListingReaderVersion = 3;
constexpr int kListingWriterVersion = 7;

template <TypeId Id>
bool has_type(const Properties& /*properties*/, const Schema& schema) {
  return any_field(schema, [](const Field& field) { return field.type.id == Id; });
}

bool has_prefix(const Properties& entries, std::string_view prefix) {
  const auto entry = entries.lower_bound(std::string(prefix));
  return entry != entries.end() && entry->first.starts_with(prefix);
}

template <const std::string_view& Prefix>
bool annotated(const Properties& /*properties*/, const Schema& schema) {
  return any_field(schema, [](const Field& field) { return has_prefix(field.metadata, Prefix); });
}

constexpr std::string_view kInvariants = kInvariantsKey;
constexpr std::string_view kGenerated = kGenerationKey;
constexpr std::string_view kIdentity = "delta.identity.";
constexpr std::string_view kDefault = kDefaultKey;
constexpr std::string_view kCollations = kCollationsKey;

bool has_constraints(const Properties& properties, const Schema& /*schema*/) {
  return has_prefix(properties, property::kConstraintPrefix);
}

bool maps_columns(const Properties& properties, const Schema& /*schema*/) {
  return property_text(properties, property::kColumnMapping) != "none";
}

bool wants_v2_checkpoints(const Properties& properties, const Schema& /*schema*/) {
  return property_text(properties, property::kCheckpointPolicy) == "v2";
}

using enum Feature::Support;

constexpr auto kFeatures = std::to_array<Feature>({
    {"appendOnly", Write, false, 2, nullptr, property::kAppendOnly},
    {"invariants", Write, false, 2, annotated<kInvariants>},
    {"checkConstraints", Write, false, 3, has_constraints},
    {"changeDataFeed", Write, false, 4, nullptr, property::kChangeDataFeed},
    {"generatedColumns", Write, false, 4, annotated<kGenerated>},
    {"columnMapping", Write, true, 5, maps_columns, property::kColumnMapping},
    {"identityColumns", Write, false, 6, annotated<kIdentity>},
    {"allowColumnDefaults", Write, false, 0, annotated<kDefault>},
    {"deletionVectors", Write, true, 0, nullptr, property::kDeletionVectors},
    {"timestampNtz", Write, true, 0, has_type<TypeId::TimestampNtz>},
    {"domainMetadata", Write},
    {"v2Checkpoint", Write, true, 0, wants_v2_checkpoints, property::kCheckpointPolicy},
    {"vacuumProtocolCheck", Write, true},
    {"inCommitTimestamp", Write, false, 0, nullptr, property::kInCommitTimestamps},
    {"typeWidening", Write, true, 0, nullptr, property::kTypeWidening},
    {"typeWidening-preview", Write, true},
    {"variantType", Write, true, 0, has_type<TypeId::Variant>},
    {"variantType-preview", Write, true},
    {"variantShredding", Write, true, 0, nullptr, property::kVariantShredding},
    {"variantShredding-preview", Write, true},
    {"rowTracking", Write, false, 0, nullptr, property::kRowTracking},
    {"clustering", Write},
    {"collations", Write, false, 0, annotated<kCollations>},
    {"collations-preview", Write},
    {"checkpointProtection", Write},
    {"materializePartitionColumns", Write},
    {"icebergCompatV1", Write, false, 0, nullptr, property::kIcebergCompatV1},
    {"icebergCompatV2", Write, false, 0, nullptr, property::kIcebergCompatV2},
    {"icebergCompatV3", Read, false, 0, nullptr, "delta.enableIcebergCompatV3"},
    {"catalogManaged", Write, true},
    {"catalogOwned-preview", None, true},
    {"geospatial", None, true},
});

/// Spark takes a feature's name in any letter case.
bool is_same_name(std::string_view left, std::string_view right) {
  return left.size() == right.size() && equals_ignoring_case(left, right);
}

bool lists(const std::optional<std::vector<std::string>>& names, std::string_view name) {
  return names && std::ranges::any_of(*names, [&](auto& one) { return is_same_name(one, name); });
}

/// Turns a legacy protocol into one that lists the same features.
void list_features(Protocol& protocol) {
  if (protocol.min_writer_version >= kListingWriterVersion) return;
  std::vector<std::string> implied;
  for (const Feature& feature : kFeatures) {
    if (supports(protocol, feature.name)) implied.emplace_back(feature.name);
  }
  protocol.min_writer_version = kListingWriterVersion;
  protocol.writer_features = std::move(implied);
}

void list_reader_features(Protocol& protocol) {
  list_features(protocol);
  std::vector<std::string> names = protocol.reader_features.value_or(std::vector<std::string>());
  for (const Feature& feature : kFeatures) {
    if (feature.binds_readers && lists(protocol.writer_features, feature.name) &&
        !lists(protocol.reader_features, feature.name)) {
      names.emplace_back(feature.name);
    }
  }
  protocol.min_reader_version = kListingReaderVersion;
  protocol.reader_features = std::move(names);
}

void add_feature(Protocol& protocol, const Feature& feature) {
  if (supports(protocol, feature.name) ||
      supports(protocol, std::string(feature.name) + "-preview")) {
    return;
  }
  const bool legacy = feature.legacy_writer_version != 0;
  if (legacy && protocol.min_writer_version < kListingWriterVersion) {
    protocol.min_writer_version =
        std::max(protocol.min_writer_version, feature.legacy_writer_version);
  } else if (list_features(protocol); !lists(protocol.writer_features, feature.name)) {
    auto names = protocol.writer_features.value_or(std::vector<std::string>());
    names.emplace_back(feature.name);
    protocol.writer_features = std::move(names);
  }
  if (feature.name == "rowTracking" || feature.name == "clustering" || feature.name == "collations")
    add_feature(protocol, *find_feature("domainMetadata"));
  if (!feature.binds_readers) return;
  if (legacy && protocol.min_reader_version < kListingReaderVersion) {
    protocol.min_reader_version = kMappingReaderVersion;
  } else {
    list_reader_features(protocol);
  }
}

void raise_versions(Protocol& protocol, int64_t reader, int64_t writer) {
  if (reader > kListingReaderVersion || writer > kListingWriterVersion) {
    fail(ErrorCode::Unsupported,
         "There is no protocol with reader version {} and writer version {}", reader, writer);
  }
  if (writer == kListingWriterVersion) list_features(protocol);
  if (reader == kListingReaderVersion) list_reader_features(protocol);
  protocol.min_reader_version = std::max(protocol.min_reader_version, static_cast<int>(reader));
  protocol.min_writer_version = std::max(protocol.min_writer_version, static_cast<int>(writer));
}

[[noreturn]] void refuse_write(std::string_view feature) {
  fail(ErrorCode::Unsupported, "Deltaic cannot write a table with the feature '{}'", feature);
}

}  // namespace

const Feature* find_feature(std::string_view name) {
  const auto* found = std::ranges::find_if(
      kFeatures, [&](const Feature& feature) { return is_same_name(feature.name, name); });
  return found == kFeatures.end() ? nullptr : found;
}

bool is_used(const Feature& feature, const Properties& properties, const Schema& schema) {
  if (feature.is_used != nullptr) return feature.is_used(properties, schema);
  return feature.switch_key != nullptr && property_flag(properties, feature.switch_key);
}

bool supports(const Protocol& protocol, std::string_view feature) {
  const Feature* known = find_feature(feature);
  if (known == nullptr) return false;
  const bool legacy = known->legacy_writer_version != 0;
  if (known->binds_readers) {
    return lists(protocol.reader_features, feature) ||
           (legacy && protocol.min_reader_version == kMappingReaderVersion);
  }
  if (protocol.min_writer_version >= kListingWriterVersion) {
    return lists(protocol.writer_features, feature);
  }
  return legacy && protocol.min_writer_version >= known->legacy_writer_version;
}

void require_readable(const Protocol& protocol) {
  if (protocol.min_reader_version > kListingReaderVersion) {
    fail(ErrorCode::Unsupported, "The table needs reader version {}, and Deltaic reads up to {}",
         protocol.min_reader_version, kListingReaderVersion);
  }
  if (!protocol.reader_features) return;
  for (const std::string& name : *protocol.reader_features) {
    const Feature* feature = find_feature(name);
    if (feature == nullptr || feature->support == None) {
      fail(ErrorCode::Unsupported, "Deltaic cannot read a table with the feature '{}'", name);
    }
  }
}

void require_understood(const Protocol& protocol) {
  require_readable(protocol);
  if (protocol.min_writer_version > kListingWriterVersion) {
    fail(ErrorCode::Unsupported, "The table needs writer version {}, and Deltaic writes up to {}",
         protocol.min_writer_version, kListingWriterVersion);
  }
  for (const std::string& name : protocol.writer_features.value_or(std::vector<std::string>())) {
    const Feature* feature = find_feature(name);
    if (feature == nullptr || feature->support >= Read) refuse_write(name);
  }
}

void require_writable(const Protocol& protocol, const Properties& properties) {
  require_understood(protocol);
  if (!property_text(properties, property::kUniversalFormats).empty()) refuse_write("UniForm");
}

Protocol required_protocol(const Protocol& current, Properties& properties, const Schema& schema) {
  Protocol protocol = current;
  raise_versions(protocol, property_number(properties, property::kMinReaderVersion).value_or(1),
                 property_number(properties, property::kMinWriterVersion).value_or(1));
  properties.erase(property::kMinReaderVersion);
  properties.erase(property::kMinWriterVersion);

  std::vector<const Feature*> wanted;
  for (const Feature& feature : kFeatures) {
    const bool asked = properties.erase(std::string(property::kFeaturePrefix) += feature.name) > 0;
    if (asked || is_used(feature, properties, schema)) wanted.push_back(&feature);
  }
  if (has_prefix(properties, property::kFeaturePrefix)) {
    refuse_write(properties.lower_bound(std::string(property::kFeaturePrefix))
                     ->first.substr(property::kFeaturePrefix.size()));
  }
  // Those that must be listed go first, so that a legacy version implies no more than is needed.
  std::ranges::stable_sort(wanted, {}, &Feature::legacy_writer_version);
  for (const Feature* feature : wanted) add_feature(protocol, *feature);
  return protocol;
}

std::vector<std::string> feature_names(Protocol protocol) {
  list_features(protocol);
  auto names = protocol.writer_features.value_or(std::vector<std::string>());
  std::ranges::sort(names);
  return names;
}

Protocol without_feature(const Protocol& protocol, std::string_view feature) {
  std::vector<std::string> names = feature_names(protocol);
  std::erase_if(names, [&](const std::string& name) { return is_same_name(name, feature); });
  Protocol legacy{1, 1};
  Protocol listed{1, kListingWriterVersion, {}, std::vector<std::string>()};
  for (const std::string& name : names) {
    add_feature(legacy, *find_feature(name));
    add_feature(listed, *find_feature(name));
  }
  return feature_names(legacy) == names ? legacy : listed;
}

}  // namespace deltaic
