#include "adbc/statement.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "catalog/shared_store.h"
#include "engine/tokens.h"
#include "ops/write.h"
#include "protocol/arrow_types.h"

namespace deltaic {
namespace {

constexpr std::string_view kIngestPrefix = "adbc.ingest.";
constexpr std::array<std::string_view, 5> kIngestOptions = {"target_table", "target_db_schema",
                                                            "target_catalog", "mode", "temporary"};

/// Statements that change rows report them as Spark's do.
std::optional<int64_t> affected_by(const arrow::Table& result) {
  const auto counts = result.GetColumnByName("num_affected_rows");
  if (!counts || counts->length() != 1 || counts->type()->id() != arrow::Type::INT64)
    return std::nullopt;
  return counts->chunk(0)->data()->GetValues<int64_t>(1)[0];
}

bool has_positional_markers(const std::string& sql) {
  Tokens tokens(sql, Dialect::Spark);
  while (!tokens.at_end() && !tokens.at("?")) tokens.take();
  return !tokens.at_end();
}

}  // namespace

std::string qualified_name(const std::string& catalog, const std::string& schema,
                           const std::string& table) {
  if (table.find('/') != std::string::npos || is_shared_location(table))
    return "delta." + enclose(table, '`');
  std::string name = enclose(table, '`');
  if (!schema.empty() || !catalog.empty())
    name.insert(0, enclose(schema.empty() ? "default" : schema, '`') + '.');
  return catalog.empty() ? name : enclose(catalog, '`') + '.' + name;
}

void AdbcCommand::set_sql(std::string sql) {
  sql_ = std::move(sql);
  ingestion_.clear();
}

void AdbcCommand::set_option(const std::string& key, const std::string& value) {
  // Parameters are bound by name unless the statement has a `?`.
  if (key == "adbc.statement.bind_by_name") return;
  const std::string name = key.substr(std::min(kIngestPrefix.size(), key.size()));
  if (!key.starts_with(kIngestPrefix) || std::ranges::count(kIngestOptions, name) == 0)
    fail(ErrorCode::Unsupported, "A statement has no option {}", key);
  ingestion_[name] = value;
  if (name == "target_table") sql_.clear();
}

void AdbcCommand::cancel() {
  const std::scoped_lock lock(mutex_);
  *cancelled_ = true;
}

std::pair<BatchStream, int64_t> AdbcCommand::execute(bool wants_rows) {
  const auto cancelled = std::make_shared<std::atomic<bool>>();
  {
    const std::scoped_lock lock(mutex_);
    cancelled_ = cancelled;
  }
  const InterruptScope scope(*cancelled);
  if (sql_.empty()) return {no_rows(), ingest()};
  int64_t affected = -1;
  const auto rows = std::make_shared<BatchStream>(run_sql(affected));
  while (!wants_rows && rows->next()) {
  }
  const auto next = [rows, cancelled] {
    const InterruptScope reading(*cancelled);
    return rows->next();
  };
  return {BatchStream(rows->schema(), next), affected};
}

BatchStream AdbcCommand::run_sql(int64_t& affected) {
  const bool is_named = bound_ && !has_positional_markers(sql_);
  std::vector<Parameters> sets(bound_ ? 0 : 1);
  for (auto given = std::exchange(bound_, std::nullopt);
       const Batch batch = given ? given->next() : nullptr;) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      Parameters& set = sets.emplace_back();
      for (int i = 0; i < batch->num_columns(); ++i) {
        (is_named ? set.named[batch->column_name(i)] : set.positional.emplace_back()) =
            unwrap(batch->column(i)->GetScalar(row));
      }
    }
  }
  std::vector<std::shared_ptr<arrow::Table>> results;
  for (const Parameters& set : sets) {
    BatchStream rows = connection_.sql(sql_, set);
    if (sets.size() == 1 && rows.schema()->GetFieldIndex("num_affected_rows") != 0) return rows;
    results.push_back(rows.to_table());
    if (const auto count = affected_by(*results.back()))
      affected = std::max<int64_t>(affected, 0) + *count;
  }
  if (results.empty()) return no_rows();
  return unwrap(arrow::ConcatenateTables(results, {.unify_schemas = true}),
                ErrorCode::InvalidArgument);
}

int64_t AdbcCommand::ingest() {
  if (!bound_ || ingestion_["target_table"].empty())
    fail(ErrorCode::InvalidArgument, "Give the statement SQL, or a target table and rows");
  BatchStream rows = *std::exchange(bound_, std::nullopt);
  const std::string& mode = ingestion_.try_emplace("mode", "adbc.ingest.mode.create").first->second;
  const std::string name = qualified_name(
      ingestion_["target_catalog"], ingestion_["target_db_schema"], ingestion_["target_table"]);
  if (ingestion_["temporary"] == "true")
    fail(ErrorCode::Unsupported, "There are no temporary tables");
  WriteOptions options;
  if (mode == "adbc.ingest.mode.replace") {
    options = {.mode = SaveMode::Overwrite, .schema_mode = SchemaMode::Overwrite};
  } else if (mode == "adbc.ingest.mode.append" || mode == "adbc.ingest.mode.create_append") {
    if (mode == "adbc.ingest.mode.append") std::ignore = connection_.table(name);
    options.mode = SaveMode::Append;
  } else if (mode != "adbc.ingest.mode.create") {
    fail(ErrorCode::InvalidArgument, "There is no mode {}", mode);
  }
  return connection_.write(name, std::move(rows), options).rows_written;
}

}  // namespace deltaic
