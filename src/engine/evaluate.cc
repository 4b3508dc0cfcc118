#include "engine/evaluate.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "base/arrow.h"
#include "base/fail.h"
#include "data/memory_source.h"
#include "engine/char_comparisons.h"
#include "engine/functions.h"
#include "engine/parser.h"
#include "engine/query.h"
#include "engine/typed_rules.h"

namespace deltaic {
namespace {

void require_scalar(const Expr& expr, bool may_vary) {
  const bool is_call = expr.kind == Expr::Kind::Call;
  const bool spans_rows = expr.query || expr.window ||
                          (is_call && (is_aggregate(rule_for(expr)) || spans_many_rows(expr.name)));
  if (spans_rows || (is_call && !may_vary && varies(expr.name))) {
    fail(ErrorCode::InvalidSql, "it may use only the row's own values, and not {}",
         expr.query ? "a subquery" : expr.name);
  }
  for (const Expr& argument : expr.args) require_scalar(argument, may_vary);
}

}  // namespace

arrow::ArrayVector evaluate_expressions(std::span<const Expr> expressions, const Batch& batch,
                                        const Schema& schema, const Settings& settings) {
  if (expressions.empty()) return {};
  Query query{.from = Relation{.table = {{"deltaic rows"}}}};
  for (const Expr& expr : expressions)
    query.items.push_back({expr, fmt::format("deltaic {}", query.items.size())});
  const auto resolve = [&](const TableName&) {
    return Resolved{make_memory_source(with_declared_types(batch, schema))};
  };
  const auto values = run_query(query, Dialect::Spark, resolve, settings).to_table();
  return unwrap(values->CombineChunksToBatch(memory_pool()))->columns();
}

Expr parse_stored_expression(std::string_view sql, const Schema& schema, std::string_view what,
                             bool may_vary) try {
  for (Tokens tokens(sql, Dialect::Spark); !tokens.at_end();) {
    if (const Token& token = tokens.take();
        sql[token.begin] == '"' && find_field(schema, token.text)) {
      fail(ErrorCode::InvalidSql, "engines disagree on whether \"{}\" is the column or a string",
           token.text);
    }
  }
  Expr expr = parse_expression(sql, Dialect::Spark);
  require_scalar(expr, may_vary);
  return expr;
} catch (const Error& error) {
  fail(ErrorCode::Unsupported, "Deltaic cannot evaluate {}, {}: {}", what, sql, error.what());
}

void for_each_column(const Expr& expr,
                     const std::function<void(const std::vector<std::string>&)>& visit) {
  if (expr.kind == Expr::Kind::Column) visit(expr.names);
  for (const Expr& argument : expr.args) for_each_column(argument, visit);
}

}  // namespace deltaic
