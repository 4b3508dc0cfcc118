#include "deltaic/distributed.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/scan_source.h"
#include "api/table_access.h"
#include "base/fail.h"
#include "base/json_value.h"
#include "catalog/locations.h"
#include "data/convert.h"
#include "data/file_set.h"
#include "data/table_source.h"
#include "log/served_log.h"
#include "ops/optimize.h"
#include "ops/overwrite.h"
#include "ops/row_rules.h"
#include "ops/write.h"
#include "protocol/paths.h"
#include "protocol/schema_change.h"
#include "protocol/statistics.h"

namespace deltaic {
namespace {

/// What opening a file costs, as bytes that could be read in that time.
constexpr int64_t kOpeningBytes = 1 << 20;

constexpr std::array kParquetSizes = {
    std::pair("groupRows", &ParquetOptions::row_group_rows),
    std::pair("pageRows", &ParquetOptions::page_rows),
    std::pair("pageBytes", &ParquetOptions::page_bytes),
    std::pair("dictionaryBytes", &ParquetOptions::dictionary_bytes)};

std::string to_member(const Actions& actions) { return to_json_string(serialize_actions(actions)); }
Actions actions_in(const JsonValue& member) {
  // Unlike a log entry, it may hold none.
  const std::string text = member.text();
  return text.empty() ? Actions() : parse_actions(text, "a task");
}

Actions definition_actions(const TableDefinition& table) {
  return {.protocols = {table.protocol}, .metadata = {table.metadata}};
}

TableDefinition definition_in(const Actions& actions) {
  if (actions.protocols.empty() || actions.metadata.empty())
    fail(ErrorCode::InvalidArgument, "That is not a task or a job of this kind");
  return {actions.protocols[0], actions.metadata[0]};
}

std::vector<std::string> texts_in(const JsonValue& list) {
  std::vector<std::string> texts;
  for (const JsonValue& item : list.items()) texts.push_back(item.text());
  return texts;
}

/// Packs files into self-contained tasks, so that no worker reads the log.
class ScanPlan {
 public:
  ScanPlan(const Snapshot& snapshot, const ScanOptions& options, int64_t task_bytes)
      : common_{{"address", to_json_string(snapshot.store()->address())},
                {"columns",
                 to_json_list(options.columns.value_or(field_names(snapshot.definition().schema)))},
                {"where", to_json_string(options.where.sql)},
                {"dialect", std::to_string(static_cast<int>(options.where.dialect))},
                {"views", options.string_views ? "true" : "false"}},
        actions_(definition_actions(snapshot.definition())),
        task_bytes_(task_bytes) {}

  void add(AddFile file) {
    bytes_ += file.size + kOpeningBytes;
    file.stats.reset();
    actions_.adds.push_back(std::move(file));
    if (bytes_ >= task_bytes_) end_task();
  }

  std::vector<std::string> finish() {
    if (!actions_.adds.empty()) end_task();
    return std::move(tasks_);
  }

 private:
  void end_task() {
    common_["actions"] = to_member(actions_);
    tasks_.push_back(to_json_object(common_));
    actions_.adds.clear();
    bytes_ = 0;
  }

  JsonMembers common_;
  Actions actions_;
  int64_t task_bytes_;
  int64_t bytes_ = 0;
  std::vector<std::string> tasks_;
};

std::vector<AddFile> files_in(const std::vector<std::string>& receipts, const char* key) {
  std::vector<AddFile> files;
  std::set<std::string> paths;
  for (const std::string& receipt : receipts) {
    for (AddFile& file : actions_in(JsonValue(receipt)[key]).adds) {
      if (!paths.insert(file.path).second)
        fail(ErrorCode::InvalidArgument, "Two receipts have the file {}", file.path);
      files.push_back(std::move(file));
    }
  }
  return files;
}

void require_shared_files(const std::string& location) {
  if (location.starts_with("lakefs:"))
    fail(ErrorCode::Unsupported,
         "On lakeFS, files must be committed by the process that wrote them");
}

/// The options that the workers' files follow.
std::string file_options_json(const WriteOptions& options) {
  const ParquetOptions& parquet = options.parquet;
  std::string json;
  JsonWriter out(json);
  out.begin_object().key("truncates").boolean(options.truncate_timestamps);
  if (options.target_file_size) out.key("fileBytes").integer(*options.target_file_size);
  if (parquet.codec) out.key("codec").string(*parquet.codec);
  if (parquet.compression_level) out.key("level").integer(*parquet.compression_level);
  for (const auto& [key, size] : kParquetSizes) out.key(key).integer(parquet.*size);
  out.end_object();
  return json;
}

WriteOptions file_options_in(const JsonValue& given) {
  WriteOptions options{.truncate_timestamps = given["truncates"].text() == "true",
                       .target_file_size = given["fileBytes"].integer()};
  ParquetOptions& parquet = options.parquet;
  if (given["codec"]) parquet.codec = given["codec"].text();
  parquet.compression_level = given["level"].integer();
  for (const auto& [key, size] : kParquetSizes)
    parquet.*size = given[key].integer().value_or(parquet.*size);
  return options;
}

std::string commit_options_json(const CommitOptions& options) {
  std::string json;
  JsonWriter out(json);
  out.begin_object().key("transactions").raw(to_member({.transactions = options.transactions}));
  out.key("metadata").raw(to_json_object(options.user_metadata));
  out.key("checkpoint").boolean(options.checkpoint);
  if (options.max_retries) out.key("retries").integer(*options.max_retries);
  if (options.clean_up_log) out.key("cleansUp").boolean(*options.clean_up_log);
  out.end_object();
  return json;
}

/// What the commit does not say is as it was planned.
CommitOptions with_planned(CommitOptions options, const JsonValue& planned) {
  if (options.transactions.empty())
    options.transactions = actions_in(planned["transactions"]).transactions;
  options.user_metadata.merge(planned["metadata"].members());
  options.checkpoint &= planned["checkpoint"].text() == "true";
  if (!options.max_retries) options.max_retries = planned["retries"].integer();
  if (!options.clean_up_log && planned["cleansUp"])
    options.clean_up_log = planned["cleansUp"].text() == "true";
  return options;
}

CommitOutcome commit_job(const std::shared_ptr<Store>& store, const JsonValue& job,
                         const std::vector<AddFile>& files, const CommitOptions& options,
                         const Settings& settings) {
  const auto version = job["version"].integer();
  const SnapshotPtr base = version ? Snapshot::load(store, settings, version) : nullptr;
  const auto mode = static_cast<SaveMode>(job["mode"].integer().value_or(0));
  Transaction transaction(store, base, settings, with_planned(options, job["commit"]));
  if (base && (mode == SaveMode::Ignore || transaction.is_replay()))
    return {base->version(), false};
  if (job["redefines"].text() == "true")
    transaction.set_definition(definition_in(actions_in(job["actions"])));
  if (job["dynamic"].text() == "true") {
    overwrite_partitions(base, files, transaction);
  } else if (mode != SaveMode::Append) {
    overwrite_everything(base, transaction);
  }
  for (const AddFile& file : files) transaction.add(file);
  const Operation operation{"WRITE",
                            {{"mode", mode == SaveMode::Overwrite ? "Overwrite" : "Append"}},
                            {{"numFiles", std::ssize(files)}}};
  return transaction.commit(operation);
}

}  // namespace

std::vector<std::string> plan_scan(const Table& table, const ScanOptions& options,
                                   int64_t task_bytes) {
  const SnapshotPtr& snapshot = TableAccess::snapshot(table);
  ScanPlan plan(*snapshot, options, task_bytes);
  for_each_candidate(snapshot, options.where, false,
                     [&](AddFile&& file) { plan.add(std::move(file)); });
  return plan.finish();
}

std::vector<std::string> plan_appended(const Table& table, int64_t version, bool skips_changes,
                                       int64_t task_bytes) {
  const Snapshot& snapshot = *TableAccess::snapshot(table);
  if (version < table.version() && ServedLog::of(*snapshot.store()) != nullptr)
    fail(ErrorCode::Unsupported, "{} is shared, so its commits can be read only as its change feed",
         table.location());
  ScanPlan plan(snapshot, {.string_views = false}, task_bytes);
  while (++version <= table.version()) {
    Actions commit = read_actions(*snapshot.store(), commit_path(version));
    if (!commit.metadata.empty() && version > 0 &&
        to_string(struct_type(table.at_version(version - 1).schema())) !=
            to_string(struct_type(table.schema())))
      fail(ErrorCode::SchemaMismatch, "Version {} of {} changed its columns. Start a new stream",
           version, table.location());
    if (std::ranges::any_of(commit.removes, &RemoveFile::data_change)) {
      if (skips_changes) continue;
      fail(ErrorCode::Unsupported,
           "Version {} of {} changed or deleted rows. To pass over such commits, set "
           "skipChangeCommits",
           version, table.location());
    }
    for (AddFile& file : commit.adds) {
      if (file.data_change) plan.add(std::move(file));
    }
  }
  return plan.finish();
}

BatchStream read_task(std::string_view task, const Settings& settings) {
  const JsonValue given(task);
  Actions actions = actions_in(given["actions"]);
  const TableDefinition table = definition_in(actions);
  const ScanOptions options{.columns = texts_in(given["columns"]),
                            .where = {given["where"].text(),
                                      static_cast<Dialect>(given["dialect"].integer().value_or(0))},
                            .string_views = given["views"].text() == "true"};
  return scan_source(std::make_shared<TableSource>(open_location(given["address"].text(), settings),
                                                   table, std::move(actions.adds)),
                     options, settings);
}

std::string plan_write(std::string_view location, const Schema& schema, const WriteOptions& options,
                       const Settings& settings) {
  const auto store = open_location(location, settings);
  const SnapshotPtr base = Snapshot::try_load(store, settings);
  if (base && options.mode == SaveMode::Error)
    fail(ErrorCode::TableExists, "A table already exists at {}", store->locate());
  if (options.replace_where)
    fail(ErrorCode::Unsupported, "A distributed write cannot replace rows by a condition");
  check_options(options);
  require_shared_files(store->locate());
  require_distinct_names(schema);
  Transaction transaction(store, base, settings, {});
  const auto changed = new_definition(base, schema, options);
  if (changed) transaction.set_definition(*changed);
  const TableDefinition& table = transaction.definition();
  require_convertible(schema, table.schema);
  if (std::ranges::any_of(table.schema, [](const Field& field) {
        return field.metadata.contains(kIdentityStartKey);
      }))
    fail(ErrorCode::Unsupported, "A distributed write cannot number an identity column");
  return to_json_object({{"address", to_json_string(store->address())},
                         {"version", base ? std::to_string(base->version()) : "null"},
                         {"mode", std::to_string(static_cast<int>(options.mode))},
                         {"dynamic", options.dynamic_partition_overwrite ? "true" : "false"},
                         {"redefines", changed ? "true" : "false"},
                         {"files", file_options_json(options)},
                         {"commit", commit_options_json(options.commit)},
                         {"actions", to_member(definition_actions(table))}});
}

std::string write_task(std::string_view job, BatchStream rows, const Settings& settings) {
  const JsonValue given(job);
  const TableDefinition table = definition_in(actions_in(given["actions"]));
  const auto store = open_location(given["address"].text(), settings);

  RowRules rules(table, settings);
  const WriteOptions options = file_options_in(given["files"]);
  FileSet files(store, table, options);
  write_conformed(rows, rules, files, options.truncate_timestamps, settings);
  const std::string added = to_member({.adds = files.files()});
  files.keep(true);
  return to_json_object({{"job", std::string(job)}, {"added", added}});
}

WriteResult commit_write(std::string_view job, const std::vector<std::string>& receipts,
                         const CommitOptions& options, const Settings& settings) {
  // An engine may plan again where it commits, but the files are right for the plan that they had.
  const JsonValue used = receipts.empty() ? JsonValue(job) : JsonValue(receipts[0])["job"];
  for (const std::string& receipt : receipts) {
    if (JsonValue(receipt)["job"].json() != used.json())
      fail(ErrorCode::InvalidArgument, "The receipts are of different jobs");
  }
  const auto store = open_location(used["address"].text(), settings);
  const std::vector<AddFile> files = files_in(receipts, "added");
  const CommitOutcome outcome = commit_job(store, used, files, options, settings);
  if (!outcome.committed) return {.version = outcome.version};
  int64_t rows = 0;
  for (const AddFile& file : files) rows += logged_row_count(file).value_or(0);
  return {outcome.version, true, rows, std::ssize(files)};
}

void abort_write(const std::vector<std::string>& receipts, const Settings& settings) {
  if (receipts.empty()) return;
  std::vector<std::string> paths;
  for (const AddFile& file : files_in(receipts, "added")) paths.push_back(decode_path(file.path));
  open_location(JsonValue(receipts[0])["job"]["address"].text(), settings)->remove_all(paths);
}

std::vector<std::string> plan_optimize(const Table& table, const OptimizeOptions& request) {
  require_shared_files(table.location());
  std::vector<std::string> tasks;
  for (std::vector<AddFile>& group : plan_rewrites(TableAccess::snapshot(table), request)) {
    tasks.push_back(to_json_object({{"address", to_json_string(table.address())},
                                    {"version", std::to_string(table.version())},
                                    {"order", to_json_list(request.z_order)},
                                    {"purge", request.purge ? "true" : "false"},
                                    {"removed", to_member({.adds = std::move(group)})}}));
  }
  return tasks;
}

std::string optimize_task(std::string_view task, const Settings& settings) {
  const JsonValue given(task);
  const Table table = Table::open(given["address"].text(), given["version"].integer(), settings);
  const OptimizeOptions request{.z_order = texts_in(given["order"]),
                                .purge = given["purge"].text() == "true"};
  std::vector<AddFile> added =
      rewrite_group(TableAccess::snapshot(table), request, actions_in(given["removed"]).adds);
  return to_json_object(
      {{"removed", given["removed"].json()}, {"added", to_member({.adds = std::move(added)})}});
}

OptimizeResult commit_optimize(const Table& table, const OptimizeOptions& request,
                               const std::vector<std::string>& receipts) {
  return commit_rewrites(TableAccess::snapshot(table), request, files_in(receipts, "removed"),
                         files_in(receipts, "added"));
}

}  // namespace deltaic
