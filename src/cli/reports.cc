#include "cli/reports.h"

#include <fmt/format.h>

#include <array>
#include <set>

#include "api/table_access.h"
#include "api/text_output.h"
#include "base/text.h"
#include "cli/health.h"
#include "protocol/features.h"
#include "sql/reports.h"

namespace deltaic {

std::string format_size(int64_t bytes) {
  constexpr std::array kUnits = {"KB", "MB", "GB", "TB", "PB"};
  if (bytes < 1024) return fmt::format("{} B", bytes);
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return fmt::format("{:.1f} {}", size, kUnits[unit]);
}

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
  const Health health = examine(table, name);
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
