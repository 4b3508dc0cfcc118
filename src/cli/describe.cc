#include "cli/describe.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <vector>

#include "api/table_access.h"
#include "api/text_output.h"
#include "base/text.h"
#include "base/url.h"
#include "ops/vacuum.h"
#include "protocol/features.h"
#include "protocol/properties.h"
#include "protocol/statistics.h"
#include "sql/reports.h"

namespace deltaic {
namespace {

constexpr std::array<int64_t, 5> kSizeLimits = {64 << 10, 1 << 20, 16 << 20, 128 << 20, 1 << 30};
constexpr int64_t kLongestBar = 24;
constexpr int64_t kFilesWorthJoining = 8;
constexpr double kShareWorthPurging = 0.05;

struct Health {
  std::vector<std::string> histogram;  ///< A line for each range of file sizes.
  std::string deleted_rows;
  std::string reclaimable;  ///< Empty unless the version is the latest, and Deltaic can vacuum it.
  std::vector<std::string> advice;  ///< The commands worth running.
};

/// Such as "1.5 MB".
std::string format_size(int64_t bytes) {
  constexpr std::array kUnits = {"KB", "MB", "GB", "TB", "PB"};
  if (bytes < 1024) return fmt::format("{} B", bytes);
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return fmt::format("{:.1f} {}", size, kUnits[unit]);
}

std::vector<std::string> draw(const std::array<int64_t, kSizeLimits.size() + 1>& counts) {
  const int64_t most = std::ranges::max(counts);
  std::vector<std::string> lines;
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] == 0) continue;
    const std::string range =
        i < kSizeLimits.size() ? "under " + format_size(kSizeLimits[i]) : "larger";
    lines.push_back(fmt::format("{:<15}{:█<{}} {}", range, "",
                                ((counts[i] * kLongestBar) + most - 1) / most,
                                fmt::group_digits(counts[i])));
  }
  return lines;
}

/// Nothing if that cannot be told.
std::optional<int64_t> reclaimable_bytes(const Table& table) try {
  if (table.at_version().version() != table.version()) return std::nullopt;
  return unused_files(*TableAccess::snapshot(table), {}).bytes;
} catch (const Error& error) {
  if (error.code() != ErrorCode::Unsupported && error.code() != ErrorCode::Forbidden) throw;
  return std::nullopt;
}

/// How well a table is kept, in words.
Health examine(const Table& table, const std::string& name) {
  const Snapshot& snapshot = *TableAccess::snapshot(table);
  const int64_t target =
      property_number(table.metadata().configuration, property::kTargetFileSize).value_or(0);
  std::array<int64_t, kSizeLimits.size() + 1> counts{};
  std::map<NullableMap, int64_t> small_files;
  int64_t rows = 0;
  int64_t deleted = 0;
  snapshot.for_each_file(true, [&](AddFile&& file) {
    ++counts[std::ranges::upper_bound(kSizeLimits, file.size) - kSizeLimits.begin()];
    rows += logged_row_count(file).value_or(0);
    if (file.deletion_vector) deleted += file.deletion_vector->cardinality;
    if (file.size < target / 4) ++small_files[std::move(file.partition_values)];
  });
  Health health{draw(counts)};
  const double share =
      static_cast<double>(deleted) / static_cast<double>(std::max<int64_t>(rows, 1));
  if (deleted > 0)
    health.deleted_rows =
        fmt::format("{} rows, {:.1f}% of those stored", fmt::group_digits(deleted), 100 * share);
  const auto bytes = reclaimable_bytes(table);
  if (!bytes) return health;
  health.reclaimable = format_size(*bytes) + " by a vacuum";
  if (share > kShareWorthPurging || std::ranges::any_of(small_files, [](const auto& entry) {
        return entry.second >= kFilesWorthJoining;
      }))
    health.advice.push_back("deltaic optimize " + name);
  if (*bytes > 0) health.advice.push_back("deltaic vacuum " + name);
  return health;
}

}  // namespace

std::string detail_text(const Table& table, const std::string& name) {
  const Metadata& metadata = table.metadata();
  const TableDetail detail = table.detail();
  std::string out;
  const auto line = [&](std::string_view label, std::string_view value) {
    if (!value.empty()) out += fmt::format("{:<15}{}\n", label, printable(value));
  };
  line("Location", table.location());
  line("Name", metadata.name.value_or(""));
  line("Description", metadata.description.value_or(""));
  const auto time = last_modified(*TableAccess::snapshot(table));
  line("Version", std::to_string(table.version()) + (time ? ", of " + *time : ""));
  line("Rows", detail.row_count ? fmt::to_string(fmt::group_digits(*detail.row_count)) : "unknown");
  line("Files", fmt::format("{}, {}", fmt::group_digits(detail.file_count),
                            format_size(detail.size_in_bytes)));
  const Health health = examine(table, redact_urls(name));
  for (const std::string& bar : health.histogram) line("", bar);
  line("Deleted", health.deleted_rows);
  line("Reclaimable", health.reclaimable);
  for (const std::string& command : health.advice) line("Worth running", command);
  line("Partitions", join(metadata.partition_columns));
  line("Protocol", fmt::format("reader {}, writer {}", table.protocol().min_reader_version,
                               table.protocol().min_writer_version));
  if (table.protocol().writer_features) line("Features", join(feature_names(table.protocol())));
  std::string_view label = "Properties";
  for (const auto& [key, value] : metadata.configuration)
    line(std::exchange(label, ""), fmt::format("{} = {}", key, value));
  size_t width = 0;
  for (const Field& field : table.schema()) width = std::max(width, field.name.size());
  label = "Columns";
  for (const Field& field : table.schema()) {
    line(std::exchange(label, ""),
         fmt::format("{:<{}}  {}{}", field.name, width, to_string(field.type),
                     field.nullable ? "" : " not null"));
  }
  return out;
}

}  // namespace deltaic
