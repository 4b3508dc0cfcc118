#include "cli/reports.h"

#include <fmt/format.h>

#include <array>
#include <set>

#include "api/text_output.h"
#include "base/calendar.h"
#include "base/json.h"
#include "base/text.h"
#include "files/sources.h"

namespace deltaic {
namespace {

const DataType kText{TypeId::String};
const DataType kLong{TypeId::Long};
const DataType kTime{TypeId::Timestamp};

std::string time_text(int64_t millis) {
  return format_timestamp(millis * kMicrosPerMilli, ' ', Fraction::Millis) + 'Z';
}

std::vector<std::string> feature_names(const Protocol& protocol) {
  std::set<std::string> names;
  for (const auto& listed : {protocol.reader_features, protocol.writer_features}) {
    if (listed) names.insert(listed->begin(), listed->end());
  }
  return {names.begin(), names.end()};
}

std::string json_list(std::vector<std::string> texts) {
  for (std::string& text : texts) text = to_json_string(text);
  return fmt::format("[{}]", join(texts, ","));
}

int64_t last_modified(const Table& table) {
  const auto latest = table.history(1);
  return latest.empty() ? table.metadata().created_time.value_or(0) : latest[0].timestamp_millis;
}

}  // namespace

std::string format_size(int64_t bytes) {
  constexpr std::array kUnits = {"KB", "MB", "GB", "TB", "PB"};
  if (bytes < 1024) return fmt::format("{} B", bytes);
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return fmt::format("{:.1f} {}", size, kUnits[unit]);
}

BatchStream detail_row(const Table& table) {
  const Metadata& metadata = table.metadata();
  const TableDetail detail = table.detail();
  Schema schema;
  JsonMembers row;
  const auto add = [&](const char* name, const DataType& type, std::string json) {
    schema.push_back({name, type});
    row[name] = std::move(json);
  };
  const auto text = [](const std::optional<std::string>& value) {
    return value ? to_json_string(*value) : "null";
  };
  JsonMembers properties;
  for (const auto& [key, value] : metadata.configuration) properties[key] = to_json_string(value);
  add("format", kText, text("delta"));
  add("id", kText, text(metadata.id));
  add("name", kText, text(metadata.name));
  add("description", kText, text(metadata.description));
  add("location", kText, text(table.location()));
  add("createdAt", kTime, metadata.created_time ? text(time_text(*metadata.created_time)) : "null");
  add("lastModified", kTime, text(time_text(last_modified(table))));
  add("partitionColumns", array_type(kText), json_list(metadata.partition_columns));
  add("numFiles", kLong, std::to_string(detail.file_count));
  add("sizeInBytes", kLong, std::to_string(detail.size_in_bytes));
  add("properties", map_type(kText, kText), to_json_object(properties));
  add("minReaderVersion", kLong, std::to_string(table.protocol().min_reader_version));
  add("minWriterVersion", kLong, std::to_string(table.protocol().min_writer_version));
  add("tableFeatures", array_type(kText), json_list(feature_names(table.protocol())));
  add("version", kLong, std::to_string(table.version()));
  add("numRows", kLong, detail.row_count ? std::to_string(*detail.row_count) : "null");
  add("schema", kText, text(to_string(struct_type(table.schema()))));
  return batch_from_json(to_json_object(row), schema);
}

std::string detail_text(const Table& table) {
  const Metadata& metadata = table.metadata();
  const TableDetail detail = table.detail();
  std::string out;
  const auto line = [&](std::string_view label, std::string_view value) {
    if (!value.empty()) out += fmt::format("{:<13}{}\n", label, printable(value));
  };
  line("Location", table.location());
  line("Name", metadata.name.value_or(""));
  line("Description", metadata.description.value_or(""));
  line("Version", fmt::format("{}, of {}", table.version(), time_text(last_modified(table))));
  line("Rows", detail.row_count ? fmt::to_string(fmt::group_digits(*detail.row_count)) : "unknown");
  line("Files", fmt::format("{}, {}", fmt::group_digits(detail.file_count),
                            format_size(detail.size_in_bytes)));
  line("Partitions", join(metadata.partition_columns));
  line("Protocol", fmt::format("reader {}, writer {}", table.protocol().min_reader_version,
                               table.protocol().min_writer_version));
  line("Features", join(feature_names(table.protocol())));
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

BatchStream history_rows(const Table& table, std::optional<int64_t> limit) {
  const DataType map = map_type(kText, kText);
  const Schema schema = {{"version", kLong},        {"timestamp", kTime},
                         {"operation", kText},      {"operationParameters", map},
                         {"operationMetrics", map}, {"userMetadata", kText},
                         {"engineInfo", kText}};
  std::string lines;
  for (const HistoryEntry& entry : table.history(limit)) {
    JsonMembers row = parse_json_object(entry.commit_info).value_or(JsonMembers());
    row["version"] = std::to_string(entry.version);
    row["timestamp"] = to_json_string(time_text(entry.timestamp_millis));
    // Writers may put anything under these names.
    for (const char* name : {"operationParameters", "operationMetrics"}) {
      if (!row[name].starts_with('{')) row.erase(name);
    }
    lines += to_json_object(row) + '\n';
  }
  return batch_from_json(lines, schema);
}

}  // namespace deltaic
