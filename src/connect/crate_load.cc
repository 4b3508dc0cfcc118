#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "api/table_access.h"
#include "base/fail.h"
#include "base/text.h"
#include "connect/crate_bulk.h"
#include "connect/crate_records.h"
#include "connect/crate_types.h"
#include "connect/delta_url.h"
#include "data/memory_source.h"
#include "deltaic/cratedb.h"
#include "engine/parser.h"
#include "engine/query.h"
#include "protocol/extra_columns.h"
#include "protocol/schema.h"
#include "sql/definitions.h"

namespace deltaic {
namespace {

constexpr size_t kLongestSidePrefix = 100;

/// The server is the slow side, so rows that are read far ahead would only wait.
constexpr int64_t kReadingMemory = 128 << 20;

class Load {
 public:
  Load(const Connection& connection, const CrateTransfer& transfer)
      : transfer_(transfer),
        crate_(transfer.cluster, transfer.schema, transfer.table),
        source_(transfer.delta),
        settings_(connection.settings()),
        table_(open_modestly(connection)),
        names_(transfer.columns.empty() ? field_names(table_.schema()) : transfer.columns) {
    for (const std::string& name : names_)
      schema_.push_back(table_.schema()[require_field(table_.schema(), name)]);
    for (const std::string& name : transfer.key) key_.push_back(require_field(schema_, name));
    schema_ = with_crate_names(std::move(schema_), transfer.rename_columns);
    if (transfer.incremental && key_.empty())
      fail(ErrorCode::InvalidArgument, "An incremental load needs a key");
  }

  CrateLoad run() {
    const bool exists = crate_.try_run("SHOW CREATE TABLE " + crate_.quoted()).has_value();
    const bool replaces = crate_.if_exists == "replace";
    if (exists && !replaces && transfer_.incremental) return apply_changes();
    if (exists && crate_.if_exists == "fail")
      fail(ErrorCode::TableExists,
           "{} exists. Add if-exists=replace or if-exists=append to the cluster's URL",
           crate_.quoted());
    survey_table();
    if (!exists || replaces) return {table_.version(), load_aside(exists)};
    return {table_.version(), insert_all(crate_.quoted(), "The accepted rows stay in the table")};
  }

 private:
  [[nodiscard]] Table open_modestly(const Connection& connection) const {
    Settings modest = settings_;
    modest.memory_limit = std::min(modest.memory_limit,
                                   transfer_.where.empty() ? kReadingMemory : 4 * kReadingMemory);
    const Table found = connection.table(source_.table, source_.version);
    return TableAccess::wrap(
        Snapshot::load(TableAccess::snapshot(found)->store(), modest, found.version()));
  }

  [[nodiscard]] BatchStream scan(std::vector<std::string> columns) const {
    return table_.scan({.columns = std::move(columns), .where = {transfer_.where}});
  }

  void survey_rows(BatchStream rows, const std::vector<size_t>& columns) {
    while (const Batch batch = rows.next()) {
      for (size_t i = 0; i < columns.size(); ++i)
        survey(*batch->columns()[i], schema_[columns[i]], transfer_.truncate_timestamps);
    }
  }

  void survey_table() {
    std::vector<size_t> columns = all_columns(schema_);
    std::erase_if(columns, [&](size_t column) { return !needs_survey(schema_[column]); });
    std::vector<std::string> names;
    for (const size_t column : columns) names.push_back(names_[column]);
    if (!names.empty()) survey_rows(scan(names), columns);
  }

  /// Fills in `pattern` with each column's quoted name.
  [[nodiscard]] std::string each(const std::vector<size_t>& columns, const char* pattern = "{}",
                                 const char* separator = ", ") const {
    std::vector<std::string> parts;
    for (const size_t column : columns)
      parts.push_back(fmt::format(fmt::runtime(pattern), enclose(schema_[column].name, '"')));
    return join(parts, separator);
  }

  [[nodiscard]] std::string insertion(const std::string& table) const {
    return fmt::format("INSERT INTO {} ({}) VALUES ({})", table, each(all_columns(schema_)),
                       each(all_columns(schema_), "?"));
  }

  [[nodiscard]] BulkSender sender(std::string statement, std::vector<size_t> columns,
                                  std::string fate) const {
    return {crate_,
            std::move(statement),
            schema_,
            std::move(columns),
            source_.batch_size.value_or(crate_.batch_size.value_or(kUsualBatchSize)),
            std::move(fate)};
  }

  int64_t insert_all(const std::string& table, std::string fate) const {
    BulkSender inserts = sender(insertion(table), all_columns(schema_), std::move(fate));
    BatchStream rows = transfer_.watch(scan(names_));
    while (const Batch batch = rows.next()) {
      for (int64_t row = 0; row < batch->num_rows(); ++row) inserts.add(*batch, row);
    }
    const int64_t count = inserts.finish();
    crate_.try_run("REFRESH TABLE " + table);
    return count;
  }

  [[nodiscard]] int64_t load_aside(bool swaps) const {
    const std::string side = crate_.quoted(
        fmt::format("{}_deltaic_{}", crate_.table.size() > kLongestSidePrefix ? "" : crate_.table,
                    new_uuid().substr(0, 8)));
    try {
      crate_.run(fmt::format("CREATE TABLE {} ({}{})", side, crate_columns(schema_),
                             key_.empty() ? "" : ", PRIMARY KEY (" + each(key_) + ')'));
      const int64_t count = insert_all(side, fmt::format("{} is as it was", crate_.quoted()));
      // No crash may leave the new table with the old one's record.
      const auto earlier = read_record(crate_);
      if (earlier && !(earlier->source.empty() && earlier->schema == schema_)) erase_record(crate_);
      crate_.run(
          swaps ? fmt::format("ALTER CLUSTER SWAP TABLE {} TO {} WITH (drop_source = true)", side,
                              crate_.quoted())
                : fmt::format("ALTER TABLE {} RENAME TO {}", side, enclose(crate_.table, '"')));
      if (transfer_.incremental || changes_types())
        write_record(crate_, {schema_, source_identity(), table_.version()});
      return count;
    } catch (const Error&) {
      discard(side);
      throw;
    }
  }

  void discard(const std::string& side) const try {
    crate_.try_run("DROP TABLE IF EXISTS " + side);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // The failure that led here is the one to report.
  }

  /// Whether a save could not tell the Delta types from CrateDB's.
  [[nodiscard]] bool changes_types() const {
    return to_string(struct_type(parse_crate_columns('(' + crate_columns(schema_) + ')'))) !=
           to_string(struct_type(schema_));
  }

  [[nodiscard]] std::string source_identity() const {
    if (!transfer_.incremental) return "";
    return to_json_list(
        {table_.metadata().id, each(key_), transfer_.where, to_string(struct_type(schema_))});
  }

  /// The last change of each key, with whether it leaves a row.
  [[nodiscard]] SourcePtr net_changes(int64_t first) const {
    std::vector<std::string> columns;
    std::vector<std::string> key;
    for (const std::string& name : names_) columns.push_back(name_sql(name));
    for (const size_t column : key_) key.push_back(columns[column]);
    std::vector<std::string> wanted = names_;
    wanted.insert(wanted.end(), {kChangeTypeColumn, kCommitVersionColumn});
    const SourcePtr feed = make_replayable_source(
        table_.changes({first, table_.version()}, {.columns = wanted, .where = {transfer_.where}}),
        settings_);
    const std::string sql = fmt::format(
        "SELECT {0}, {2} FROM feed QUALIFY row_number() OVER (PARTITION BY {1} ORDER BY "
        "_commit_version DESC, {2} DESC) = 1",
        join(columns), join(key), "(_change_type = 'insert' OR _change_type = 'update_postimage')");
    const auto resolve = [&](const TableName&) { return Resolved{feed}; };
    return make_replayable_source(
        run_query(Parser(sql, Dialect::Spark).query(), Dialect::Spark, resolve, settings_),
        settings_);
  }

  CrateLoad apply_changes() {
    auto record = read_record(crate_);
    if (!record || record->source != source_identity() || record->version > table_.version()) {
      fail(ErrorCode::SchemaMismatch,
           "{} does not come from an incremental load of an earlier version of this table, with "
           "these columns, key and filter. "
           "Load it once with if-exists=replace",
           crate_.quoted());
    }
    if (record->version == table_.version()) return {table_.version()};
    const SourcePtr changes = net_changes(record->version + 1);
    const auto read = [&] {
      return stream_source(*changes, {.columns = all_columns(changes->schema())}, settings_);
    };
    survey_rows(read(), all_columns(schema_));

    std::vector<size_t> others = all_columns(schema_);
    std::erase_if(others, [&](size_t column) { return std::ranges::count(key_, column) > 0; });
    const std::string action =
        others.empty() ? "NOTHING" : "UPDATE SET " + each(others, "{0} = excluded.{0}");
    constexpr auto kFate = "It is safe to run the load again";
    BulkSender upserts = sender(
        fmt::format("{} ON CONFLICT ({}) DO {}", insertion(crate_.quoted()), each(key_), action),
        all_columns(schema_), kFate);
    BulkSender deletes = sender(
        fmt::format("DELETE FROM {} WHERE {}", crate_.quoted(), each(key_, "{} = ?", " AND ")),
        key_, kFate);
    BatchStream rows = transfer_.watch(read());
    while (const Batch batch = rows.next()) {
      for (int64_t row = 0; row < batch->num_rows(); ++row)
        (value_at(*batch->columns().back(), row) == Value(Int128{1}) ? upserts : deletes)
            .add(*batch, row);
    }
    const CrateLoad result{table_.version(), upserts.finish(), deletes.finish()};
    require_same_count();
    record->version = table_.version();
    write_record(crate_, *record);
    return result;
  }

  /// Two rows with one key would have become one.
  void require_same_count() const {
    int64_t wanted = transfer_.where.empty() ? table_.count() : 0;
    if (!transfer_.where.empty()) {
      for (BatchStream rows = scan({names_[key_[0]]}); const Batch batch = rows.next();)
        wanted += batch->num_rows();
    }
    crate_.try_run("REFRESH TABLE " + crate_.quoted());
    const auto found = crate_.run("SELECT count(*) FROM " + crate_.quoted())["rows"]
                           .items()
                           .at(0)
                           .items()
                           .at(0)
                           .integer();
    if (found != wanted) {
      fail(ErrorCode::ConstraintViolated,
           "{} has {} rows, and its source {}. The key is not unique, or something else has "
           "changed the table",
           crate_.quoted(), found.value_or(0), wanted);
    }
  }

  const CrateTransfer& transfer_;
  CrateClient crate_;
  DeltaUrl source_;
  Settings settings_;
  Table table_;
  std::vector<std::string> names_;  ///< In Delta.
  Schema schema_;                   ///< In CrateDB.
  std::vector<size_t> key_;
};

}  // namespace

CrateLoad load_into_cratedb(const Connection& connection, const CrateTransfer& transfer) {
  return Load(connection, transfer).run();
}

}  // namespace deltaic
