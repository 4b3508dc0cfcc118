// The methods of Table that change its definition or look after its files.
#include <string>
#include <vector>

#include "base/fail.h"
#include "base/json.h"
#include "base/text.h"
#include "catalog/locations.h"
#include "deltaic/table.h"
#include "engine/parser.h"
#include "log/compaction.h"
#include "ops/alter.h"
#include "ops/commit_files.h"
#include "ops/manifest.h"
#include "ops/optimize.h"
#include "ops/restore.h"
#include "ops/vacuum.h"
#include "sql/definitions.h"

namespace deltaic {
namespace {

/// A table stores expressions in Spark's dialect.
std::string in_spark_dialect(const std::string& sql, Dialect dialect) {
  if (dialect == Dialect::Spark) return sql;
  std::string text;
  size_t done = 0;
  for (Tokens tokens(sql, dialect); !tokens.at_end();) {
    if (tokens.at_any({"/", "["}))
      fail(ErrorCode::InvalidSql,
           "Engines disagree on the meaning of {} in {}. Add the constraint with SQL",
           tokens.peek().text, sql);
    const Token& token = tokens.take();
    if (token.kind != Token::Kind::String && token.kind != Token::Kind::QuotedName) continue;
    text += sql.substr(done, token.begin - done) +
            (token.kind == Token::Kind::String ? string_sql(token.text) : enclose(token.text, '`'));
    done = token.end;
  }
  return text + sql.substr(done);
}

std::string operation_of(const Alteration& change) {
  if (!change.new_columns.empty()) return "ADD COLUMNS";
  if (!change.constraints.empty()) return "ADD CONSTRAINT";
  if (!change.dropped_constraints.empty()) return "DROP CONSTRAINT";
  return change.nullable_columns.empty() && change.column_metadata.empty() ? "SET TBLPROPERTIES"
                                                                           : "CHANGE COLUMN";
}

}  // namespace

int64_t Table::alter(const Alteration& alteration, const WriteOptions& options) const {
  const auto edit = [&](TableEdit& table) {
    const auto column = [&](const std::string& name) -> Field& {
      return table.column(find_field(table.schema, name) ? std::vector{name} : parse_name(name));
    };
    if (alteration.name) table.metadata.name = alteration.name;
    if (alteration.description) table.metadata.description = alteration.description;
    table.set_properties(alteration.properties);
    for (const std::string& key : alteration.unset_properties) table.unset_property(key);
    for (const Field& field : alteration.new_columns) table.add_column({}, field, {});
    for (const std::string& name : alteration.dropped_constraints)
      table.drop_constraint(name, false);
    for (const auto& [name, sql] : alteration.constraints)
      table.add_constraint(name, in_spark_dialect(sql, options.dialect));
    for (const std::string& name : alteration.nullable_columns) column(name).nullable = true;
    for (const auto& [name, entries] : alteration.column_metadata) {
      for (const auto& [key, value] : entries) {
        if (key.starts_with("delta."))
          fail(ErrorCode::InvalidArgument, "The column metadata {} is the protocol's own", key);
        column(name).metadata[key] = to_json_string(value);
      }
    }
  };
  return alter_table(snapshot_, operation_of(alteration), edit, options.commit);
}

OptimizeResult Table::optimize(const OptimizeOptions& request, const WriteOptions& options) const {
  return deltaic::optimize(snapshot_, request, options);
}

std::vector<std::string> Table::vacuum(const VacuumOptions& request,
                                       const WriteOptions& options) const {
  return deltaic::vacuum(snapshot_->store(), request, options.commit, settings());
}

RestoreResult Table::restore(const Table& earlier, bool skip_missing_files,
                             const WriteOptions& options) const {
  if (earlier.location() != location())
    fail(ErrorCode::InvalidArgument, "A table can be restored only to a version of its own");
  return deltaic::restore(snapshot_, *earlier.snapshot_, skip_missing_files, options.commit);
}

std::vector<std::string> Table::repair(bool dry_run, const WriteOptions& options) const {
  return deltaic::repair(snapshot_, dry_run, options.commit);
}

void Table::generate_manifest() const { write_manifests(*snapshot_); }

void Table::compact_log(int64_t first, int64_t last) const {
  deltaic::compact_log(*snapshot_, first, last);
}

WriteResult Table::commit_files(const FileChange& change, const WriteOptions& options) const {
  return deltaic::commit_files(snapshot_->store(), snapshot_, change, options, settings());
}

WriteResult commit_files(std::string_view location, const FileChange& change,
                         const WriteOptions& options, const Settings& settings) {
  const auto store = open_location(location, settings);
  return commit_files(store, Snapshot::try_load(store, settings), change, options, settings);
}

}  // namespace deltaic
