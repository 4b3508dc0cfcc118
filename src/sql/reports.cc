#include "sql/reports.h"

#include <arrow/type.h>

#include <vector>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/json.h"
#include "base/text.h"
#include "base/url.h"
#include "data/change_feed.h"
#include "data/memory_source.h"
#include "files/sources.h"
#include "log/history.h"
#include "log/served_log.h"
#include "protocol/arrow_types.h"
#include "protocol/clustering.h"
#include "protocol/features.h"
#include "sql/definitions.h"

namespace deltaic {
namespace {

const DataType kText{TypeId::String};
const DataType kLong{TypeId::Long};
const DataType kTime{TypeId::Timestamp};

std::string time_text(int64_t millis) {
  return format_timestamp(millis * kMicrosPerMilli, ' ', Fraction::Millis) + 'Z';
}

Schema schema_of(Execution& run, const Name& name) {
  const auto temporary = run.session.find_temporary(name);
  if (temporary && temporary->view) return schema_from_arrow(*run.query(*temporary->view).schema());
  return run.resolve({name}).source->schema();
}

void describe_table(Execution& run, const TableName& name, std::vector<ValueRow>& rows) {
  const SnapshotPtr snapshot = run.snapshot(name);
  const TableDefinition& table = snapshot->definition();
  const auto add = [&](const std::string& label, const std::string& value = "") {
    rows.push_back({label, value, ""});
  };
  if (!table.partition_columns.empty()) {
    add("# Partition Information");
    rows.push_back({"# col_name", "data_type", "comment"});
    for (const size_t column : table.partition_columns) rows.push_back(ValueRow(rows[column]));
  }
  if (name.report != TableName::Report::Extended) return;
  const FullName full = is_path(name.parts) ? FullName() : run.session.full_name(name.parts);
  add("");
  add("# Detailed Table Information");
  add("Name", redact_urls(display_name(full.empty() ? name.parts : full)));
  add("Type", run.is_managed(name.parts) ? "MANAGED" : "EXTERNAL");
  if (table.metadata.description) add("Comment", *table.metadata.description);
  add("Location", snapshot->store()->locate());
  add("Provider", "delta");
  std::vector<std::string> properties;
  for (const auto& [key, value] : table.properties())
    properties.push_back(fmt::format("{}={}", key, value));
  add("Table Properties", fmt::format("[{}]", join(properties, ",")));
}

Batch column_rows(Execution& run, const TableName& table) {
  std::vector<ValueRow> rows;
  for (const Field& field : schema_of(run, table.parts)) {
    rows.push_back(
        {field.name, declared_type_name(field), member_text(field.metadata, kCommentKey)});
  }
  if (!run.session.find_temporary(table.parts) && !is_file_path(table.parts))
    describe_table(run, table, rows);
  return make_batch({{"col_name", kText}, {"data_type", kText}, {"comment", kText}}, rows);
}

/// Writers may put anything under a name, and what does not fit its column is left out.
bool fits_column(const std::string& json, const DataType& type) {
  if (type.id == TypeId::Long) return parse_number<int64_t>(json).has_value();
  if (type.id == TypeId::Boolean) return json == "true" || json == "false";
  return type.id < TypeId::Variant || json.starts_with('{');
}

}  // namespace

std::optional<std::string> last_modified(const Snapshot& snapshot) {
  if (ServedLog::of(*snapshot.store()) != nullptr) return std::nullopt;
  const auto latest = read_history(snapshot, 1);
  return time_text(latest.empty() ? snapshot.definition().metadata.created_time.value_or(0)
                                  : latest[0].timestamp_millis);
}

Batch detail_row(const Snapshot& snapshot, const std::optional<std::string>& name, bool in_full) {
  const TableDefinition& table = snapshot.definition();
  const Metadata& metadata = table.metadata;
  const TableDetail detail = snapshot.detail();
  Schema schema;
  JsonMembers row;
  const auto add = [&](const char* column, const DataType& type, std::string json) {
    schema.push_back({column, type});
    row[column] = std::move(json);
  };
  const auto text = [](const std::optional<std::string>& value) {
    return value ? to_json_string(*value) : "null";
  };
  JsonMembers properties;
  for (const auto& [key, value] : metadata.configuration) properties[key] = to_json_string(value);
  add("format", kText, text("delta"));
  add("id", kText, text(metadata.id));
  add("name", kText, text(name ? name : metadata.name));
  add("description", kText, text(metadata.description));
  add("location", kText, text(snapshot.store()->locate()));
  add("createdAt", kTime, metadata.created_time ? text(time_text(*metadata.created_time)) : "null");
  add("lastModified", kTime, text(last_modified(snapshot)));
  add("partitionColumns", array_type(kText), to_json_list(metadata.partition_columns));
  std::vector<std::string> clustering;
  for (const ColumnPath& path : clustering_columns(table, snapshot.markers().domains))
    clustering.push_back(join(names_at(table.schema, path), "."));
  add("clusteringColumns", array_type(kText), to_json_list(clustering));
  add("numFiles", kLong, std::to_string(detail.file_count));
  add("sizeInBytes", kLong, std::to_string(detail.size_in_bytes));
  add("properties", map_type(kText, kText), to_json_object(properties));
  add("minReaderVersion", {TypeId::Integer}, std::to_string(table.protocol.min_reader_version));
  add("minWriterVersion", {TypeId::Integer}, std::to_string(table.protocol.min_writer_version));
  add("tableFeatures", array_type(kText), to_json_list(feature_names(table.protocol)));
  if (in_full) {
    add("version", kLong, std::to_string(snapshot.version()));
    add("numRows", kLong, detail.row_count ? std::to_string(*detail.row_count) : "null");
    add("schema", kText, text(to_string(struct_type(table.schema))));
  }
  return batch_from_json(to_json_object(row), schema);
}

Batch history_rows(const Snapshot& snapshot, std::optional<int64_t> limit) {
  const DataType map = map_type(kText, kText);
  Schema job;
  for (const char* name : {"jobId", "jobName", "jobRunId", "runId", "jobOwnerId", "triggerType"})
    job.push_back({name, kText});
  const Schema schema = {
      {"version", kLong},        {"timestamp", kTime},
      {"userId", kText},         {"userName", kText},
      {"operation", kText},      {"operationParameters", map},
      {"job", struct_type(job)}, {"notebook", struct_type({{"notebookId", kText}})},
      {"clusterId", kText},      {"readVersion", kLong},
      {"isolationLevel", kText}, {"isBlindAppend", {TypeId::Boolean}},
      {"operationMetrics", map}, {"userMetadata", kText},
      {"engineInfo", kText}};
  std::string lines;
  for (const HistoryEntry& entry : read_history(snapshot, limit)) {
    JsonMembers row = parse_json_object(entry.commit_info).value_or(JsonMembers());
    row["version"] = std::to_string(entry.version);
    row["timestamp"] = to_json_string(time_text(entry.timestamp_millis));
    for (const Field& field : schema) {
      if (row[field.name].empty() || !fits_column(row[field.name], field.type))
        row.erase(field.name);
    }
    lines += to_json_object(row) + '\n';
  }
  return batch_from_json(lines, schema);
}

SourcePtr report(Execution& run, const TableName& table) {
  if (table.report == TableName::Report::Changes) {
    FeedRange range;
    for (const Literal& end : table.range) {
      const std::string text = format_value(end.value.value_or(""), end.type);
      const bool is_first = &end == table.range.data();
      if (is_integral(end.type.id))
        (is_first ? range.first_version : range.last_version) = parse_number<int64_t>(text);
      if (!is_integral(end.type.id)) (is_first ? range.first_time : range.last_time) = text;
    }
    return open_change_feed(run.store(table.parts), range, run.session.settings);
  }
  if (table.report == TableName::Report::History) {
    const auto limit =
        table.options.contains("limit")
            ? std::optional(parse_number<int64_t>(table.options.at("limit")).value_or(-1))
            : std::nullopt;
    return make_memory_source(history_rows(*run.snapshot(table), limit));
  }
  if (table.report != TableName::Report::Detail) return make_memory_source(column_rows(run, table));
  const SnapshotPtr snapshot = run.snapshot(table);
  return make_memory_source(detail_row(
      *snapshot,
      is_path(table.parts) ? std::nullopt
                           : std::optional(display_name(run.session.full_name(table.parts))),
      false));
}

}  // namespace deltaic
