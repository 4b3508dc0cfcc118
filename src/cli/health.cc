#include "cli/health.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "api/table_access.h"
#include "base/text.h"
#include "cli/reports.h"
#include "ops/vacuum.h"
#include "protocol/properties.h"
#include "protocol/statistics.h"

namespace deltaic {
namespace {

constexpr std::array<int64_t, 5> kSizeLimits = {64 << 10, 1 << 20, 16 << 20, 128 << 20, 1 << 30};
constexpr int64_t kLongestBar = 24;
constexpr int64_t kFilesWorthJoining = 8;
constexpr double kShareWorthPurging = 0.05;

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
  int64_t bytes = 0;
  for (const auto& [path, size] : unused_files(*TableAccess::snapshot(table), {})) bytes += size;
  return bytes;
} catch (const Error& error) {
  if (error.code() != ErrorCode::Unsupported && error.code() != ErrorCode::Forbidden) throw;
  return std::nullopt;
}

}  // namespace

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

}  // namespace deltaic
