#include "ops/target_filter.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <optional>
#include <string>
#include <vector>

#include "base/fail.h"
#include "base/text.h"
#include "data/convert.h"
#include "engine/char_comparisons.h"
#include "engine/lowering.h"
#include "engine/parser.h"
#include "ops/change_plan.h"
#include "protocol/statistics.h"

namespace deltaic {
namespace {

/// Past this many keys, only their range is used.
constexpr size_t kMostListedKeys = 32 << 10;

/// The condition with the target's columns under their own names, and others under none.
Expr in_target_terms(Expr expr, const ChangeRequest& request, const Schema& table) {
  if (expr.kind == Expr::Kind::Column) {
    const auto names = unqualified(expr.names, request.target_alias, table);
    const bool is_sources = request.source && names.size() == expr.names.size() &&
                            (equals_ignoring_case(names[0], request.source_alias) ||
                             find_field(request.source->schema(), names[0]));
    expr.names =
        is_sources ? std::vector<std::string>{""} : std::vector(names.begin(), names.end());
  }
  for (Expr& argument : expr.args) argument = in_target_terms(std::move(argument), request, table);
  return expr;
}

std::optional<size_t> column_in(const Expr& expr, const std::string& alias, const Schema& schema) {
  const auto names = unqualified(expr.names, alias, schema);
  return expr.kind == Expr::Kind::Column && names.size() == 1 ? find_field(schema, names[0])
                                                              : std::nullopt;
}

/// The bounds of what a CHAR may store for a key. Not every writer pads.
ColumnStatistics char_bounds(std::string key) {
  key.erase(key.find_last_not_of(' ') + 1);
  // With any number of spaces it comes before this.
  return {key, key + '!'};
}

Predicate key_filter(const Source& source, size_t key, const Schema& table, size_t column,
                     const Settings& settings) {
  const DataType& given = source.schema()[key].type;
  const DataType& wanted = table[column].type;
  const bool are_alike = (is_integral(given.id) && is_integral(wanted.id)) ||
                         (given.id == wanted.id && given.scale == wanted.scale);
  if (!are_alike || !is_scalar(wanted.id)) return Predicate::opaque();
  const bool is_padded = is_char(table[column]) && is_char(source.schema()[key]);
  std::vector<Value> keys;
  ColumnStatistics range;
  BatchStream rows =
      stream_source(source, {.columns = {key}, .layout = source.cheapest_layout()}, settings);
  while (const Batch batch = rows.next()) {
    const ArrayPtr values = batch->column(0);
    for (int64_t row = 0; row < values->length(); ++row) {
      const auto value = value_at(*values, row);
      range.merge(value && is_padded ? char_bounds(std::get<std::string>(*value))
                                     : ColumnStatistics{value, value});
      if (value && keys.size() <= kMostListedKeys) keys.push_back(*value);
    }
  }
  if ((keys.size() <= kMostListedKeys && !is_padded) || !range.min || !range.max)
    return Predicate::one_of({column}, std::move(keys));
  return Predicate::all_of({Predicate::comparison({column}, Comparison::GreaterOrEqual, *range.min),
                            Predicate::comparison({column}, Comparison::LessOrEqual, *range.max)});
}

void add_key_filters(const Expr& test, const ChangeRequest& request, const Schema& table,
                     const Settings& settings, std::vector<Predicate>& filters) {
  for (size_t side = 0; side < test.args.size(); ++side) {
    if (test.name == "and") add_key_filters(test.args[side], request, table, settings, filters);
    if (test.name != "=" && test.name != "<=>") continue;
    const auto column = column_in(test.args[side], request.target_alias, table);
    const auto key = column_in(test.args[1 - side], request.source_alias, request.source->schema());
    if (!column || !key) continue;
    const Predicate filter = key_filter(*request.source, *key, table, *column, settings);
    filters.push_back(
        test.name == "=" ? filter : Predicate::any_of({filter, Predicate::is_null({*column})}));
  }
}

}  // namespace

Predicate target_filter(const ChangeRequest& request, const Schema& table,
                        const Settings& settings) {
  const auto lowered = [&](const std::optional<Expr>& condition) {
    return condition ? lower(in_target_terms(*condition, request, table), table) : Predicate();
  };
  if (!request.source) return lowered(request.condition);
  std::vector<Predicate> matched = {lowered(request.condition), Predicate::opaque()};
  if (request.condition) add_key_filters(*request.condition, request, table, settings, matched);
  std::vector<Predicate> cases = {Predicate::all_of(std::move(matched))};
  for (const Clause& clause : request.clauses) {
    if (clause.when == MergeClause::When::NotMatchedBySource)
      cases.push_back(lowered(clause.condition));
  }
  return Predicate::any_of(std::move(cases));
}

Predicate partition_filter(const TableDefinition& table, const std::string& where,
                           Dialect dialect) {
  Predicate filter = lower(parse_expression(where, dialect), table.schema);
  const auto is_partition = [&](const ColumnPath& path) {
    return table.is_partition_column(path[0]);
  };
  if (filter.is_exact() && std::ranges::all_of(filter.columns(), is_partition)) return filter;
  fail(ErrorCode::InvalidArgument,
       "Files are chosen by comparing partition columns with constants, and not by {}", where);
}

}  // namespace deltaic
