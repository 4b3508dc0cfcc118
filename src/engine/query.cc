#include "engine/query.h"

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>

#include "base/fail.h"
#include "base/scratch_folder.h"
#include "base/text.h"
#include "engine/collations.h"
#include "engine/duckdb_functions.h"
#include "engine/duckdb_loader.h"
#include "engine/join_links.h"
#include "engine/plain_query.h"
#include "engine/translator.h"

namespace deltaic {
namespace {

constexpr size_t kResultBatchRows = 64 << 10;
constexpr int64_t kTypicalRowBytes = 256;

/// A DuckDB instance, which takes longer to start than a small query to run.
struct Database {
  explicit Database(const Settings& settings) {
    duck::Connection connection = instance.Connect();
    for (const auto& [name, value] : std::initializer_list<std::pair<const char*, std::string>>{
             {"autoinstall_known_extensions", "false"},
             {"autoload_known_extensions", "false"},
             {"threads", std::to_string(settings.threads)},
             // The other half is for the scans and the writer around it.
             {"memory_limit", fmt::format("{}B", settings.memory_limit / 2)},
             {"temp_directory", spill_path / "sql"},
             // Its default is the space that was free at the first spill, for good.
             {"max_temp_directory_size", "1000TB"},
             {"TimeZone", "UTC"},
             {"Calendar", "gregorian"},
             {"enable_external_access", "false"}}) {
      connection.Execute(fmt::format("SET GLOBAL {} = {}", name, enclose(value, '\''))).Drain();
    }
    register_scalar_functions(connection);
    register_variant_functions(connection);
    register_scan_function(connection);
  }

  duck::Environment environment;
  duck::Instance instance{environment};
  std::filesystem::path spill_path = ScratchFolder::new_path();
  std::unique_ptr<ScratchFolder>
      spill_folder;  ///< Exists while queries run, so that no exit leaves it behind.
  int running = 0;
};

struct Databases {
  std::mutex mutex;
  std::map<std::pair<int, int64_t>, Database> by_settings;
};

/// A query's use of the database for its settings.
class Lease {
 public:
  explicit Lease(const Settings& settings) : all_(per_process<Databases>()) {
    const std::scoped_lock lock(all_.mutex);
    database_ = &all_.by_settings.try_emplace({settings.threads, settings.memory_limit}, settings)
                     .first->second;
    if (database_->running == 0) {
      database_->spill_folder = std::make_unique<ScratchFolder>(database_->spill_path);
      std::filesystem::create_directory(database_->spill_path / "sql");
    }
    ++database_->running;
  }

  ~Lease() {
    const std::scoped_lock lock(all_.mutex);
    if (--database_->running == 0) database_->spill_folder = nullptr;
  }

  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  [[nodiscard]] duck::Connection connect() const { return database_->instance.Connect(); }

 private:
  Databases& all_;
  Database* database_;
};

/// Reports a failure without the translated SQL, which the user never wrote.
[[noreturn]] void report(const duck::Exception& error, ErrorCode code) {
  std::string message = error.GetRawMessage().empty() ? error.what() : error.GetRawMessage();
  for (const char* tail :
       {"\n\nLINE ", "\nLINE ", "\n\tCandidate functions:", "\n\nPossible solutions:"}) {
    message = message.substr(0, message.find(tail));
  }
  throw Error(code, std::string(trim(message)));
}

class RunningQuery {
 public:
  explicit RunningQuery(const Settings& settings)
      : lease_(settings), connection_(lease_.connect()) {
    state_.settings = settings;
  }

  RunningQuery(const RunningQuery&) = delete;
  RunningQuery& operator=(const RunningQuery&) = delete;

  ~RunningQuery() {
    try {
      connection_.Interrupt();
    } catch (const duck::Exception&) {  // NOLINT(bugprone-empty-catch)
      // Then it is not running.
    }
  }

  void start(const Query& query, Dialect dialect, const TableResolver& resolve) try {
    // Codes are a bet on few distinct strings. Losing it restarts the query, which is possible
    // because only a union can give rows before every grouping has ended.
    Translator with_codes(query, dialect, resolve, state_, true);
    Translator without_codes(query, dialect, resolve, state_, false);
    const std::string sql = translate(with_codes);
    if (with_codes.uses_codes()) sql_without_codes_ = translate(without_codes);
    state_.estimates_rows = state_.sources.size() > 1;
    state_.scans_own_filters = is_single_scan(query, state_);
    state_.keys.reset(find_join_links(query, state_), state_.settings);
    execute(with_codes.uses_codes() && with_codes.has_set_operation() ? sql_without_codes_ : sql);
  } catch (const duck::Exception& error) {
    state_.rethrow_own_failure();
    report(error, ErrorCode::InvalidSql);
  }

  std::string explain(const Query& query, Dialect dialect, const TableResolver& resolve) try {
    Translator translator(query, dialect, resolve, state_, false);
    const std::string sql = translate(translator);
    state_.estimates_rows = true;
    state_.scans_own_filters = is_single_scan(query, state_);
    execute("EXPLAIN " + sql);
    const Batch plan = step(false);
    std::string text;
    for (size_t i = 0; i < state_.sources.size(); ++i) {
      text += fmt::format("Scan {}\n", state_.sources[i]->explain(state_.pushed_filters[i]));
    }
    return text += bytes_at(*plan->column(1), 0);
  } catch (const duck::Exception& error) {
    state_.rethrow_own_failure();
    report(error, ErrorCode::InvalidSql);
  }

  Batch next() {
    process_.require_same_process();
    try {
      return step(false);
    } catch (const TooManyStrings&) {
      return step(true);
    }
  }

  [[nodiscard]] const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
  [[nodiscard]] bool forked() const { return process_.forked(); }

 private:
  std::string translate(Translator& translator) {
    std::string sql = translator.first_pass();
    require_no_collation(translator.query(), state_);
    if (!translator.has_probes()) return sql;
    state_.translator = &translator;
    connection_.Bind(connection_.ParseSQL(sql).Next());
    state_.translator = nullptr;
    return translator.second_pass();
  }

  void execute(const std::string& sql) {
    result_ = nullptr;
    result_ = std::make_unique<duck::ArrowResult>(connection_.Execute(
        sql, duck::ArrowFormat(std::clamp<size_t>(
                 batch_bytes_for(state_.settings) / kTypicalRowBytes, 2048, kResultBatchRows))));
    ArrowSchema exported;
    result_->GetSchema(exported);
    schema_ = unwrap(arrow::ImportSchema(&exported));
  }

  Batch step(bool restarts) try {
    if (restarts) execute(sql_without_codes_);
    for (ArrowArray exported;; check_interrupt()) {
      const duck::StepStatus status = result_->Step(exported);
      if (status == duck::StepStatus::CHUNK)
        return unwrap(arrow::ImportRecordBatch(&exported, schema_));
      if (status == duck::StepStatus::FINISHED) return nullptr;
      if (status == duck::StepStatus::CANCELLED) fail(ErrorCode::Cancelled, "Interrupted");
      result_->Wait();
    }
  } catch (const duck::Exception& error) {
    state_.rethrow_own_failure();
    report(error, ErrorCode::QueryFailed);
  }

  std::string sql_without_codes_;
  ProcessTag process_;
  Lease lease_;
  QueryState state_;
  duck::Connection connection_;
  std::unique_ptr<duck::ArrowResult> result_;
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace

BatchStream run_query(const Query& query, Dialect dialect, const TableResolver& resolve,
                      const Settings& settings, ResultLayout layout) try {
  const std::optional<Resolved> sole =
      looks_plain(query) ? std::optional(resolve(query.from->table)) : std::nullopt;
  if (auto rows = sole && sole->source ? scan_plainly(query, *sole->source, layout, settings)
                                       : std::nullopt)
    return *std::move(rows);
  load_duckdb();
  // A forked child abandons it, since its destructor would wait for threads that are gone.
  const std::shared_ptr<RunningQuery> running(new RunningQuery(settings), [](RunningQuery* own) {
    if (!own->forked()) delete own;
  });
  running->start(query, dialect, [&](const TableName& table) {
    return sole && &table == &query.from->table ? *sole : resolve(table);
  });
  return {running->schema(), [running] { return running->next(); }};
} catch (const duck::Exception& error) {
  report(error, ErrorCode::InvalidArgument);
}

std::string explain_query(const Query& query, Dialect dialect, const TableResolver& resolve,
                          const Settings& settings) {
  load_duckdb();
  return RunningQuery(settings).explain(query, dialect, resolve);
}

}  // namespace deltaic
