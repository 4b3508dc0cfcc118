// DELETE, UPDATE and MERGE.
#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "data/memory_source.h"
#include "engine/char_comparisons.h"
#include "ops/change.h"
#include "protocol/arrow_types.h"
#include "sql/statements.h"

namespace deltaic {
namespace {

using When = MergeClause::When;
using Action = MergeClause::Action;

/// Its CHAR columns stay such, for the comparisons with the target's.
SourcePtr read_source(const Query& query, Execution& run) {
  std::map<const TableName*, Resolved> tables;
  const TableResolver resolve = [&](const TableName& table) {
    if (!tables.contains(&table)) tables[&table] = run.resolve(table);
    return tables[&table];
  };
  const Settings& settings = run.session.settings;
  BatchStream rows = run_query(query, run.session.dialect, resolve, settings, ResultLayout::Any);
  return make_replayable_source(
      with_declared_types(std::move(rows), declared_columns(query, resolve)), settings);
}

class ChangeRows {
 public:
  ChangeRows(Parser& parser, std::string operation) : request_{std::move(operation)} {
    Tokens& tokens = parser.tokens();
    const bool merges = request_.operation == "MERGE";
    evolves_ = merges && tokens.accept("WITH SCHEMA EVOLUTION");
    if (merges) tokens.expect("INTO");
    name_ = parser.dotted_name();
    request_.target_alias = parser.alias();
    if (request_.target_alias.empty()) request_.target_alias = name_.back();
    if (merges) {
      parse_merge(parser);
      return;
    }
    if (request_.operation == "UPDATE") tokens.expect("SET");
    request_.clauses = {request_.operation == "UPDATE"
                            ? Clause{.assignments = parse_assignments(parser)}
                            : Clause{.action = Action::Delete}};
    if (tokens.accept("WHERE")) parse_condition(parser);
  }

  BatchStream operator()(Execution& run) const {
    const SnapshotPtr base = run.snapshot(name_);
    ChangeRequest request = request_;
    request.resolve = run.resolver();
    request.has_read_target = [&] { return run.has_read(*base->store()); };
    if (source_) {
      // A source is read once, unless it depends on the target, whose rows a rerun finds changed.
      request.source = *kept_source_ ? *kept_source_ : read_source(*source_, run);
      if (!request.has_read_target()) *kept_source_ = request.source;
    }
    const bool evolves = evolves_ || run.session.merges_schemas;
    const ChangeResult result =
        change_rows(base, request,
                    {.schema_mode = evolves ? SchemaMode::Merge : SchemaMode::Keep,
                     .dialect = run.session.dialect});
    *kept_source_ = nullptr;

    const DataType count{TypeId::Long};
    Schema schema = {{"num_affected_rows", count},
                     {"num_updated_rows", count},
                     {"num_deleted_rows", count},
                     {"num_inserted_rows", count}};
    schema.resize(source_ ? 4 : 1);
    return make_batch(
        schema,
        {{Int128{result.rows_updated + result.rows_deleted + result.rows_inserted},
          Int128{result.rows_updated}, Int128{result.rows_deleted}, Int128{result.rows_inserted}}});
  }

 private:
  void parse_condition(Parser& parser) {
    const Token& first = parser.tokens().peek();
    request_.condition = parser.expression();
    request_.condition_text = parser.tokens().text_since(first);
  }

  static std::vector<Assignment> parse_assignments(Parser& parser) {
    return parser.list_of([&] {
      Assignment assignment{parser.dotted_name()};
      parser.tokens().expect("=");
      assignment.value = parser.expression();
      return assignment;
    });
  }

  void parse_merge(Parser& parser) {
    Tokens& tokens = parser.tokens();
    tokens.expect("USING");
    const Relation source = parser.relation();
    request_.source_alias = source.alias.empty() && !source.table.parts.empty()
                                ? source.table.parts.back()
                                : source.alias;
    source_ = Query{.items = {{{.kind = Expr::Kind::Star}}}, .from = source};
    tokens.expect("ON");
    parse_condition(parser);
    tokens.expect("WHEN");
    for (bool more = true; more; more = tokens.accept("WHEN"))
      request_.clauses.push_back(parse_clause(parser));
  }

  Clause parse_clause(Parser& parser) const {
    Tokens& tokens = parser.tokens();
    Clause clause;
    if (tokens.accept("NOT MATCHED")) {
      clause.when = tokens.accept("BY SOURCE") ? When::NotMatchedBySource : When::NotMatched;
      tokens.accept("BY TARGET");
    } else {
      tokens.expect("MATCHED");
    }
    if (std::ranges::any_of(request_.clauses, [&](const Clause& earlier) {
          return earlier.when == clause.when && !earlier.condition;
        })) {
      tokens.expected("no further clause of a kind after one without a condition");
    }
    if (tokens.accept("AND")) clause.condition = parser.expression();
    tokens.expect("THEN");
    if (clause.when != When::NotMatched && tokens.accept("DELETE")) {
      clause.action = Action::Delete;
      return clause;
    }
    clause.action = clause.when == When::NotMatched ? Action::Insert : Action::Update;
    tokens.expect(clause.action == Action::Insert ? "INSERT" : "UPDATE SET");
    if (clause.when != When::NotMatchedBySource && tokens.accept("*")) {
      if (tokens.accept("EXCEPT")) clause.except = parser.names_in_parentheses();
    } else {
      clause.assignments =
          clause.action == Action::Insert ? parse_values(parser) : parse_assignments(parser);
    }
    return clause;
  }

  static std::vector<Assignment> parse_values(Parser& parser) {
    Tokens& tokens = parser.tokens();
    tokens.expect("(");
    auto assignments = parser.list_of([&] { return Assignment{parser.dotted_name()}; });
    tokens.expect(") VALUES (");
    for (Assignment& assignment : assignments) {
      assignment.value = parser.expression();
      tokens.expect(&assignment == &assignments.back() ? ")" : ",");
    }
    return assignments;
  }

  Name name_;
  ChangeRequest request_;
  bool evolves_ = false;
  std::optional<Query> source_;
  std::shared_ptr<SourcePtr> kept_source_ = std::make_shared<SourcePtr>();
};

}  // namespace

Statement parse_change_rows(Parser& parser) {
  if (parser.tokens().accept("DELETE FROM")) return ChangeRows(parser, "DELETE");
  if (parser.tokens().accept("UPDATE")) return ChangeRows(parser, "UPDATE");
  if (parser.tokens().accept("MERGE")) return ChangeRows(parser, "MERGE");
  return {};
}

}  // namespace deltaic
