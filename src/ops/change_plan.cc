#include "ops/change_plan.h"

#include <algorithm>
#include <functional>
#include <memory>

#include "base/fail.h"
#include "base/json.h"
#include "base/text.h"
#include "engine/evaluate.h"
#include "engine/functions.h"
#include "engine/tokens.h"
#include "ops/row_rules.h"
#include "protocol/extra_columns.h"
#include "protocol/schema_change.h"

namespace deltaic {
namespace {

using When = MergeClause::When;
using Action = MergeClause::Action;

constexpr auto kSourceName = "deltaic source";
constexpr auto kClauseColumn = "deltaic clause";

Expr qualified(const std::string& alias, const std::string& name) {
  return {.kind = Expr::Kind::Column, .names = {alias, name}};
}
Expr number(size_t value) { return Expr::constant({{TypeId::Integer}, Int128{value}}); }
Expr is_set(Expr value) { return Expr::call("isnotnull", {std::move(value)}); }

bool is_excepted(const Clause& clause, const std::string& name) {
  return std::ranges::any_of(
      clause.except, [&](const std::string& other) { return equals_ignoring_case(other, name); });
}

bool is_keyword_default(const Expr& value, const Schema& table) {
  return value.kind == Expr::Kind::Column && value.names.size() == 1 &&
         equals_ignoring_case(value.names[0], "default") && !find_field(table, "default");
}

}  // namespace

std::span<const std::string> unqualified(std::span<const std::string> names,
                                         const std::string& alias, const Schema& table) {
  const bool has_alias = names.size() > 1 && equals_ignoring_case(names[0], alias) &&
                         (find_field(table, names[1]) || !find_field(table, alias));
  return names.subspan(has_alias ? 1 : 0);
}

Schema evolved_schema(const ChangeRequest& request, const TableDefinition& definition) {
  const Schema& table = definition.schema;
  Schema stored = request.source->schema();
  std::erase_if(stored, [&](const Field& field) {
    return std::ranges::none_of(request.clauses, [&](const Clause& clause) {
      if (!clause.assignments)
        return clause.action != Action::Delete && !is_excepted(clause, field.name);
      return std::ranges::any_of(*clause.assignments, [&](const Assignment& one) {
        return equals_ignoring_case(unqualified(one.target, request.target_alias, table)[0],
                                    field.name);
      });
    });
  });
  return widen_schema(definition, merge_schemas(table, stored), stored);
}

ChangePlan::ChangePlan(const ChangeRequest& request, const Schema& table, Dialect dialect,
                       bool evolves)
    : request_(request), table_(table), dialect_(dialect), evolves_(evolves) {
  if (request.clauses.empty())
    fail(ErrorCode::InvalidSql, "A merge needs at least one WHEN clause");
  if (request.source && equals_ignoring_case(request.source_alias, request.target_alias))
    fail(ErrorCode::InvalidSql, "The source and the target need different aliases");
  const Expr chosen = choose_clause();
  items_ = {{qualified(request.target_alias, kPositionColumn), kPositionColumn},
            {chosen, kClauseColumn}};
  for (const Clause& clause : request.clauses) add_step(clause, chosen);
}

bool ChangePlan::has(Action action) const {
  return std::ranges::count(request_.clauses, action, &Clause::action) > 0;
}
bool ChangePlan::has(When when) const {
  return std::ranges::count(request_.clauses, when, &Clause::when) > 0;
}

Expr ChangePlan::choose_clause() const {
  if (!request_.source) return number(0);
  const Expr in_target = is_set(qualified(request_.target_alias, kPositionColumn));
  const Expr in_source = has(When::NotMatchedBySource)
                             ? is_set(qualified(request_.source_alias, kSourceName))
                             : Expr::constant({{TypeId::Boolean}, Int128{1}});
  Expr choice = Expr::call("case when", {});
  for (const Clause& clause : request_.clauses) {
    if ((clause.when == When::NotMatched) != (clause.action == Action::Insert))
      fail(ErrorCode::InvalidSql,
           "WHEN NOT MATCHED inserts, and the other clauses update or delete");
    Expr test = clause.when == When::Matched
                    ? Expr::call("and", {in_target, in_source})
                    : Expr::call("not", {clause.when == When::NotMatched ? in_target : in_source});
    // Nested, so that a condition is evaluated only for its own kind of row.
    if (clause.condition)
      test = Expr::call("case when",
                        {std::move(test), scoped(*clause.condition, clause.when), Expr()});
    choice.args.push_back(std::move(test));
    choice.args.push_back(number(&clause - request_.clauses.data()));
  }
  choice.args.emplace_back();
  return choice;
}

/// A clause for unmatched rows sees only their side.
Expr ChangePlan::scoped(Expr expr, When when) const {
  if (when == When::Matched || expr.kind == Expr::Kind::Lambda) return expr;
  const bool of_source = when == When::NotMatched;
  const std::string& own = of_source ? request_.source_alias : request_.target_alias;
  if (expr.kind == Expr::Kind::Column) {
    const Schema& schema = of_source ? request_.source->schema() : table_;
    const auto names = unqualified(expr.names, own, schema);
    if (!find_field(schema, names[0]))
      fail_at(expr.line, expr.position,
              fmt::format("This clause sees only the {}'s columns, and not '{}'",
                          of_source ? "source" : "target", join(expr.names, ".")));
    if (names.size() == expr.names.size()) expr.names.insert(expr.names.begin(), own);
  }
  for (Expr& argument : expr.args) argument = scoped(std::move(argument), when);
  return expr;
}

std::vector<Assignment> ChangePlan::assignments_of(const Clause& clause) const {
  if (clause.assignments || clause.action == Action::Delete)
    return clause.assignments.value_or(std::vector<Assignment>());
  std::vector<Assignment> all;
  for (const Field& field : table_) {
    const bool is_identity = field.metadata.contains(kIdentityStartKey);
    if (is_excepted(clause, field.name) || (is_identity && clause.action == Action::Update))
      continue;
    if (find_field(request_.source->schema(), field.name)) {
      all.push_back({{field.name}, qualified(request_.source_alias, field.name)});
    } else if (dialect_ == Dialect::Spark && !evolves_ && !is_computed(field)) {
      fail(ErrorCode::SchemaMismatch, "The source lacks the column '{}', which * needs",
           field.name);
    }
  }
  return all;
}

void ChangePlan::add_step(const Clause& clause, const Expr& chosen) {
  Step step{clause.action};
  for (const auto& [target, given] : assignments_of(clause)) {
    const ColumnPath path =
        require_path(table_, unqualified(target, request_.target_alias, table_));
    const Field& column = table_[path[0]];
    for (const Store& earlier : step.stores) {
      const auto [left, right] = std::ranges::mismatch(earlier.path, path);
      if (left == earlier.path.end() || right == path.end())
        fail(ErrorCode::InvalidSql, "'{}' is assigned twice", join(target, "."));
    }
    const bool takes_default = is_keyword_default(given, table_);
    if (takes_default && is_computed(column)) continue;
    if (column.metadata.contains(kIdentityStartKey) && clause.action == Action::Update)
      fail(ErrorCode::ConstraintViolated, "The identity column '{}' cannot be updated",
           column.name);
    require_settable(column);
    Expr value = takes_default ? parse_stored_expression(
                                     member_text(column.metadata, kDefaultKey).value_or("NULL"), {},
                                     "the default", true)
                               : scoped(given, clause.when);
    // What could fail is evaluated only for the clause's own rows.
    if (value.kind > Expr::Kind::Column && request_.source)
      value = Expr::call("case of", {chosen, number(steps_.size()), std::move(value), Expr()});
    auto item = std::ranges::find_if(items_, [&](const SelectItem& other) {
      return value.kind == Expr::Kind::Column && other.expr.kind == value.kind &&
             other.expr.names == value.names;
    });
    if (item == items_.end())
      item = items_.insert(item, {std::move(value), fmt::format("deltaic {}", items_.size())});
    step.stores.push_back({path, static_cast<int>(item - items_.begin())});
  }
  steps_.push_back(std::move(step));
}

Relation ChangePlan::joined() const {
  Relation target{.table = {{kTargetName}}, .alias = request_.target_alias};
  if (!request_.source) return target;
  const Query marked{.items = {{{.kind = Expr::Kind::Star}}, {number(1), kSourceName}},
                     .from = Relation{.table = {{kSourceName}}}};
  Relation source{.kind = Relation::Kind::Subquery,
                  .query = std::make_shared<Query>(marked),
                  .alias = request_.source_alias};
  std::string keywords = has(When::NotMatched) ? "RIGHT JOIN" : "JOIN";
  if (has(When::NotMatchedBySource)) keywords = has(When::NotMatched) ? "FULL JOIN" : "LEFT JOIN";
  return {.kind = Relation::Kind::Join,
          .expr = request_.condition,
          .join = keywords,
          .sides = {std::move(target), std::move(source)}};
}

BatchStream ChangePlan::run(const SourcePtr& target, const Settings& settings) const {
  Query query{.items = items_, .from = joined()};
  bool is_joined = request_.source != nullptr;
  const auto resolve = [&](const TableName& table) -> Resolved {
    if (table.parts == std::vector<std::string>{kTargetName}) return {target};
    if (table.parts == std::vector<std::string>{kSourceName}) return {request_.source};
    if (!request_.resolve)
      fail(ErrorCode::InvalidSql, "A subquery can read '{}' only in a SQL statement",
           join(table.parts, "."));
    return request_.resolve(table);
  };
  const std::function<void(const Expr&)> inspect = [&](const Expr& expr) {
    is_joined |= expr.query != nullptr || expr.name == "in";
    if (expr.window || (expr.kind == Expr::Kind::Call && spans_many_rows(expr.name)))
      fail_at(expr.line, expr.position,
              fmt::format("'{}' is allowed here only in a subquery", expr.name));
    std::ranges::for_each(expr.args, inspect);
  };
  for (const SelectItem& item : items_) inspect(item.expr);
  if (request_.condition) inspect(*request_.condition);
  if (request_.source) {
    query = {
        .items = {{{.kind = Expr::Kind::Star}}},
        .from = Relation{.kind = Relation::Kind::Subquery, .query = std::make_shared<Query>(query)},
        .where = is_set(Expr::column(kClauseColumn))};
  } else {
    query.where = request_.condition;
  }
  // A plain scan keeps its order, and a long IN list may become a join.

  if (is_joined && (has(Action::Update) || has(Action::Delete)))
    query.order_by = {{request_.source ? Expr::column(items_[kPosition].alias) : number(1)}};
  return run_query(query, dialect_, resolve, settings);
}

}  // namespace deltaic
