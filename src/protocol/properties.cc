#include "protocol/properties.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/text.h"
#include "deltaic/settings.h"

namespace deltaic {
namespace {

enum class Kind : uint8_t { Text, Choice, Integer, Positive, Duration, Size };

struct Definition {
  std::string_view key;
  Kind kind;
  std::string_view fallback;
  std::string_view choices;
};

constexpr Definition flag(std::string_view key, std::string_view fallback = "false") {
  return {key, Kind::Choice, fallback, "true false"};
}

constexpr auto kDefinitions = std::to_array<Definition>({
    flag(property::kAppendOnly),
    flag(property::kChangeDataFeed),
    flag(property::kDeletionVectors),
    flag(property::kIcebergCompatV1),
    flag(property::kIcebergCompatV2),
    flag("delta.enableIcebergCompatV3"),
    flag(property::kInCommitTimestamps),
    flag(property::kLogCleanup, "true"),
    flag(property::kRandomPrefixes),
    flag(property::kRowTracking),
    flag(property::kRowTrackingSuspended),
    {property::kProtectedBefore, Kind::Integer, "0"},
    flag(property::kStatsAsJson, "true"),
    flag(property::kStatsAsStruct),
    flag(property::kTypeWidening),
    flag(property::kVariantShredding),
    flag(property::kAutoCompact),
    flag("delta.autoOptimize.optimizeWrite"),
    flag("delta.tuneFileSizesForRewrites"),
    {property::kCheckpointInterval, Kind::Positive, "10"},
    {property::kCheckpointPolicy, Kind::Choice, "classic", "classic v2"},
    {property::kCodec, Kind::Choice, "snappy", "none uncompressed snappy gzip zstd lz4 lz4_raw"},
    {property::kColumnMapping, Kind::Choice, "none", "none name id"},
    {property::kDeletedFileRetention, Kind::Duration, "interval 1 week"},
    {property::kInCommitTimestampsSince, Kind::Integer},
    {property::kInCommitTimestampsVersion, Kind::Integer},
    {property::kIndexedColumns, Kind::Integer, "32"},
    {property::kLogRetention, Kind::Duration, "interval 30 days"},
    {property::kMaxColumnId, Kind::Integer, "0"},
    {property::kMinReaderVersion, Kind::Positive},
    {property::kMinWriterVersion, Kind::Positive},
    {property::kRandomPrefixLength, Kind::Positive, "2"},
    {property::kRowIdColumn, Kind::Text},
    {property::kRowVersionColumn, Kind::Text},
    {property::kStatsColumns, Kind::Text},
    {property::kTargetFileSize, Kind::Size, "128MB"},
    {property::kTransactionRetention, Kind::Duration},
    {property::kUniversalFormats, Kind::Text},
    {"delta.checkpointRetentionDuration", Kind::Duration},
    {"delta.dataSkippingStringPrefixLength", Kind::Positive},
    {"delta.isolationLevel", Kind::Choice, "", "Serializable WriteSerializable SnapshotIsolation"},
    {"delta.parquet.format.version", Kind::Text},
});

const Definition& definition_of(std::string_view key) {
  for (const Definition& definition : kDefinitions) {
    if (equals_ignoring_case(definition.key, key)) return definition;
  }
  std::vector<std::string> keys;
  for (const Definition& definition : kDefinitions) keys.emplace_back(definition.key);
  fail(ErrorCode::InvalidArgument, "'{}' is not a Delta table property{}", key,
       suggestion(key, keys));
}

std::optional<int64_t> parse_duration(std::string_view text) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>({
      {"nanosecond", 1e-6},
      {"microsecond", 1e-3},
      {"millisecond", 1},
      {"second", 1e3},
      {"minute", 6e4},
      {"hour", 36e5},
      {"day", 864e5},
      {"week", 6048e5},
  });
  const std::string lower = to_lower(text);
  auto words = split(lower, ' ');
  std::erase(words, "");
  if (!words.empty() && words[0] == "interval") words.erase(words.begin());
  if (words.empty() || words.size() % 2 != 0) return std::nullopt;
  double millis = 0;
  for (size_t i = 0; i < words.size(); i += 2) {
    const auto amount = parse_number<double>(words[i]);
    if (words[i + 1].ends_with('s')) words[i + 1].remove_suffix(1);
    const auto* unit =
        std::ranges::find(kUnits, words[i + 1], [](auto pair) { return pair.first; });
    if (!amount || !(*amount >= 0) || unit == kUnits.end()) return std::nullopt;
    millis += *amount * unit->second;
  }
  return static_cast<int64_t>(std::min(millis, 1e18));
}

[[noreturn]] void reject(std::string_view key, std::string_view value, std::string_view wanted) {
  fail(ErrorCode::InvalidArgument, "The table property {} is '{}', but must be {}", key, value,
       wanted);
}

}  // namespace

std::string property_text(const Properties& properties, std::string_view key) {
  const Definition& definition = definition_of(key);
  const auto entry = properties.find(std::string(key));
  if (entry == properties.end()) return std::string(definition.fallback);
  if (definition.kind != Kind::Choice) return entry->second;
  for (const std::string_view choice : split(definition.choices, ' ')) {
    if (equals_ignoring_case(choice, trim(entry->second))) return std::string(choice);
  }
  reject(key, entry->second, fmt::format("one of: {}", definition.choices));
}

std::optional<int64_t> property_number(const Properties& properties, std::string_view key) {
  const std::string text = property_text(properties, key);
  if (text.empty()) return std::nullopt;
  const Kind kind = definition_of(key).kind;
  if (kind == Kind::Size) return parse_byte_size(text);
  if (kind == Kind::Duration) {
    if (const auto millis = parse_duration(text)) return millis;
    reject(key, text, "a duration such as 'interval 30 days'");
  }
  const auto number = parse_number<int64_t>(trim(text));
  if (!number) reject(key, text, "a whole number");
  if (kind == Kind::Positive && *number < 1) reject(key, text, "at least 1");
  return number;
}

bool property_flag(const Properties& properties, std::string_view key) {
  return property_text(properties, key) == "true";
}

Properties validated_properties(const Properties& properties) {
  Properties result;
  for (const auto& [key, value] : properties) {
    if (key.starts_with(property::kFeaturePrefix) && !equals_ignoring_case(value, "supported") &&
        !equals_ignoring_case(value, "enabled"))
      reject(key, value, "'supported'. DROP FEATURE takes a feature away");
    if (!to_lower(key).starts_with("delta.") || key.starts_with(property::kConstraintPrefix) ||
        key.starts_with(property::kFeaturePrefix)) {
      result[key] = value;
      continue;
    }
    const Definition& definition = definition_of(key);
    const std::string proper(definition.key);
    result[proper] = value;
    result[proper] = property_text(result, proper);
    if (definition.kind > Kind::Choice && !property_number(result, proper)) {
      reject(proper, value, "given a value");
    }
  }
  return result;
}

bool is_bookkeeping(std::string_view key) {
  return key == property::kMaxColumnId || key == property::kRowIdColumn ||
         key == property::kRowVersionColumn || key == property::kInCommitTimestampsSince ||
         key == property::kInCommitTimestampsVersion;
}

}  // namespace deltaic
