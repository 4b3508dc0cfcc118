#include "deltaic/table.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "api/scan_source.h"
#include "base/fail.h"
#include "base/interrupt.h"
#include "catalog/locations.h"
#include "data/change_feed.h"
#include "data/table_source.h"
#include "engine/filtered_scan.h"
#include "engine/parser.h"
#include "engine/plain_query.h"
#include "log/checkpoint_writer.h"
#include "log/cleanup.h"
#include "log/history.h"
#include "log/served_log.h"
#include "ops/convert_to_delta.h"
#include "ops/write.h"
#include "protocol/statistics.h"
#include "sql/definitions.h"

namespace deltaic {

BatchStream scan_source(const SourcePtr& source, const ScanOptions& options,
                        const Settings& settings) {
  ScanRequest request{.layout = options.string_views ? Layout::Views : Layout::Offsets};
  for (const std::string& name : options.columns.value_or(field_names(source->schema()))) {
    const size_t column = require_field(source->schema(), name);
    if (std::ranges::count(request.columns, column) > 0)
      fail(ErrorCode::InvalidArgument, "The column '{}' is asked for twice", name);
    request.columns.push_back(column);
  }
  const auto& [sql, dialect] = options.where;
  BatchStream rows = sql.empty() ? stream_source(*source, std::move(request), settings)
                                 : filtered_scan(source, std::move(request),
                                                 parse_expression(sql, dialect), dialect, settings);
  return options.limit ? limited(std::move(rows), *options.limit) : std::move(rows);
}

Table Table::open(std::string_view location, std::optional<int64_t> version,
                  const Settings& settings) {
  return Table(Snapshot::load(open_location(location, settings), settings, version));
}

bool Table::exists(std::string_view location, const Settings& settings) try {
  const auto store = open_location(location, settings);
  if (const ServedLog* served = ServedLog::of(*store)) return served->latest_version() >= 0;
  const std::vector<LogFile> files = list_log(*store);
  return std::ranges::any_of(files, holds_version) || !complete_checkpoints(files).empty();
} catch (const Error& error) {
  if (error.code() != ErrorCode::TableNotFound) throw;
  return false;
}

Table Table::at_version(std::optional<int64_t> version) const {
  return Table(Snapshot::load(snapshot_->store(), settings(), version));
}

Table Table::at_time(std::string_view time, bool allow_later) const {
  return Table(snapshot_at(snapshot_->store(), settings(), time, allow_later));
}

std::string Table::location() const { return snapshot_->store()->locate(); }
std::string Table::address() const { return snapshot_->store()->address(); }
int64_t Table::version() const { return snapshot_->version(); }
const Schema& Table::schema() const { return snapshot_->definition().schema; }
const Metadata& Table::metadata() const { return snapshot_->definition().metadata; }
const Protocol& Table::protocol() const { return snapshot_->definition().protocol; }
const Settings& Table::settings() const { return snapshot_->settings(); }

BatchStream Table::scan(const ScanOptions& options) const {
  return scan_source(std::make_shared<TableSource>(snapshot_), options, settings());
}

BatchStream Table::changes(const FeedRange& range, const ScanOptions& options) const {
  return scan_source(open_change_feed(snapshot_->store(), range, settings()), options, settings());
}

bool Table::wait_for(int64_t version, double seconds) const {
  const Store& store = *snapshot_->store();
  const ServedLog* served = ServedLog::of(store);
  const std::chrono::milliseconds pause(served != nullptr ? 1000 : store.is_remote() ? 250 : 20);
  const auto start = std::chrono::steady_clock::now();
  if (served == nullptr && at_version().version() >= version) return true;
  while (served != nullptr ? served->latest_version() < version
                           : !store.stat(commit_path(version))) {
    if (std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() >= seconds)
      return false;
    std::this_thread::sleep_for(pause);
    check_interrupt();
  }
  return true;
}

int64_t Table::count() const {
  if (const auto logged = detail().row_count) return *logged;
  int64_t count = 0;
  BatchStream rows = scan({.columns = std::vector<std::string>()});
  while (const Batch batch = rows.next()) count += batch->num_rows();
  return count;
}

TableDetail Table::detail() const { return snapshot_->detail(); }

std::vector<HistoryEntry> Table::history(std::optional<int64_t> limit) const {
  return read_history(*snapshot_, limit);
}

std::optional<int64_t> Table::transaction_version(const std::string& app_id) const {
  const auto transactions = snapshot_->markers().transactions;
  const auto found = transactions.find(app_id);
  if (found == transactions.end()) return std::nullopt;
  return found->second.version;
}

WriteResult Table::write(BatchStream data, const WriteOptions& options) const {
  return deltaic::write(snapshot_->store(), snapshot_, std::move(data), options, settings());
}

void Table::create_checkpoint() const { write_checkpoint(*snapshot_); }

void Table::clean_up_log() const { deltaic::clean_up_log(*snapshot_); }

WriteResult write_table(std::string_view location, BatchStream data, const WriteOptions& options,
                        const Settings& settings) {
  const auto store = open_location(location, settings);
  return write(store, Snapshot::try_load(store, settings), std::move(data), options, settings);
}

WriteResult convert_to_delta(std::string_view location, const ConvertOptions& options,
                             const Settings& settings) {
  return convert_to_delta(open_store(location, settings), options, settings);
}

Field field_from_sql(const std::string& name, std::string_view definition) {
  Parser parser(definition, Dialect::Spark);
  Field field = parse_column(parser, name);
  parser.finish();
  return field;
}

}  // namespace deltaic
