// The methods of Table that change rows.
#include <optional>
#include <string>
#include <vector>

#include "base/fail.h"
#include "data/memory_source.h"
#include "deltaic/table.h"
#include "engine/parser.h"
#include "ops/change.h"
#include "ops/rerun.h"

namespace deltaic {
namespace {

std::optional<Expr> parse_condition(const std::string& sql, Dialect dialect) {
  return sql.empty() ? std::nullopt : std::optional(parse_expression(sql, dialect));
}

std::vector<Assignment> parse_assignments(const Assignments& given, const Schema& table,
                                          Dialect dialect) {
  std::vector<Assignment> assignments;
  for (const auto& [target, value] : given) {
    const Expr column =
        find_field(table, target) ? Expr::column(target) : parse_expression(target, dialect);
    if (column.kind != Expr::Kind::Column)
      fail(ErrorCode::InvalidArgument, "'{}' is not a column", target);
    assignments.push_back({column.names, parse_expression(value, dialect)});
  }
  return assignments;
}

ChangeResult run(const SnapshotPtr& base, ChangeRequest request, const std::string& condition,
                 const WriteOptions& options) {
  request.condition = parse_condition(condition, options.dialect);
  request.condition_text = condition;
  return rerun_on_conflict(options.commit, [&](bool is_rerun) {
    return change_rows(is_rerun ? Snapshot::load(base->store(), base->settings()) : base, request,
                       options);
  });
}

}  // namespace

ChangeResult Table::delete_rows(const std::string& where, const WriteOptions& options) const {
  return run(snapshot_,
             {.operation = "DELETE", .clauses = {{.action = MergeClause::Action::Delete}}}, where,
             options);
}

ChangeResult Table::update(const Assignments& assignments, const std::string& where,
                           const WriteOptions& options) const {
  if (assignments.empty())
    fail(ErrorCode::InvalidArgument, "An update needs at least one column to set");
  return run(
      snapshot_,
      {.operation = "UPDATE",
       .clauses = {{.assignments = parse_assignments(assignments, schema(), options.dialect)}}},
      where, options);
}

ChangeResult Table::merge(BatchStream source, const Merge& merge,
                          const WriteOptions& options) const {
  if (merge.condition.empty()) fail(ErrorCode::InvalidArgument, "A merge needs a condition");
  ChangeRequest request{
      .operation = "MERGE", .target_alias = merge.target_alias, .source_alias = merge.source_alias};
  for (const MergeClause& clause : merge.clauses) {
    request.clauses.push_back({clause.when, clause.action,
                               parse_condition(clause.condition, options.dialect), std::nullopt,
                               clause.except});
    if (clause.assignments)
      request.clauses.back().assignments =
          parse_assignments(*clause.assignments, schema(), options.dialect);
  }
  request.source = make_replayable_source(std::move(source), settings());
  return run(snapshot_, std::move(request), merge.condition, options);
}

}  // namespace deltaic
