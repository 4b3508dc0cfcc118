#include "sql/path_tables.h"

#include "base/fail.h"
#include "base/text.h"
#include "data/table_source.h"
#include "files/sources.h"
#include "log/history.h"

namespace deltaic {
namespace {

SourcePtr open_delta(const TableName& table, const Settings& settings) {
  if (!table.options.empty())
    fail(ErrorCode::InvalidSql, "A Delta table takes no option '{}'", table.options.begin()->first);
  const auto store = open_store(table.parts[1]);
  if (!table.timestamp)
    return std::make_shared<TableSource>(Snapshot::load(store, settings, table.version));
  const std::string time = format_value(table.timestamp->value.value_or(""), table.timestamp->type);
  return std::make_shared<TableSource>(snapshot_at(store, settings, time, false));
}

}  // namespace

std::string table_path(const std::string& text) {
  if (text.find('/') != std::string::npos) return text;
  fail(ErrorCode::InvalidArgument,
       "'{0}' is a name, and Deltaic has no catalog. For the folder, write ./{0}", text);
}

SourcePtr open_path_table(const TableName& table, const Settings& settings) {
  const std::string format = table.parts.size() == 2 ? to_lower(table.parts[0]) : "";
  if (format == "delta") return open_delta(table, settings);
  if (format != "parquet" && format != "csv" && format != "json") return nullptr;
  if (table.version || table.timestamp)
    fail(ErrorCode::InvalidSql, "Only a Delta table has versions, and {} is {}", table.parts[1],
         format);
  FileOptions options{.format = format};
  for (const auto& [name, value] : table.options) options.set(name, value);
  return open_files({table.parts[1]}, options, settings);
}

}  // namespace deltaic
