#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "engine/char_comparisons.h"
#include "engine/coded_groups.h"
#include "engine/duckdb_sql.h"
#include "engine/joined_stars.h"
#include "engine/padded_source.h"
#include "engine/tokens.h"
#include "engine/translator.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

using fmt::format;

constexpr int kDeepestView = 32;

/// A whole number alone in GROUP BY or ORDER BY is the number of a column.
std::optional<std::string> ordinal(const Expr& expr) {
  if (!expr.literal.value || !is_integral(expr.literal.type.id)) return std::nullopt;
  return format_value(*expr.literal.value, expr.literal.type);
}

}  // namespace

std::string Translator::first_pass() {
  std::string sql = print(root_);
  const TableResolver seen = [&](const TableName& table) -> Resolved {
    if (const auto number = source_number(table)) return {state_.sources[*number]};
    return {.view = state_.views[&table]};
  };
  if (std::ranges::any_of(state_.sources, has_chars, &Source::schema))
    padded_ = padded_comparisons(root_, seen);
  if (merges_keys_ && dialect_ == Dialect::Spark) joined_stars_ = joined_stars(root_, seen);
  if (joined_stars_.empty() && (padded_.empty() || !uses_codes_)) return sql;
  // Grouping by codes prints a copy of the query, whose expressions are not the ones found.
  may_use_codes_ = uses_codes_ = false;
  printed_bytes_ = 0;
  return print(root_);
}

std::string Translator::second_pass() {
  probing_ = false;
  printed_bytes_ = 0;
  return print(root_);
}

const Query& Translator::optimized(const Query& query) {
  const auto& from = query.from;
  if (!may_use_codes_ || query.group_by.empty() || !query.with.empty() || !from ||
      from->kind != Relation::Kind::Table || !from->columns.empty() ||
      find_cte(from->table) != nullptr)
    return query;
  const auto [entry, is_new] = rewritten_.try_emplace(&query);
  std::optional<Query>& rewritten = entry->second;
  if (const auto number = source_number(from->table); number && is_new) {
    SourcePtr& source = state_.sources[*number];
    if (source->can_filter(0)) rewritten = group_by_codes(query, source->schema());
    if (rewritten && rewritten->from) {
      source = with_coded_strings(source, state_.codes);
      state_.views[&rewritten->from->table] = nullptr;
      state_.source_numbers[&rewritten->from->table] = *number;
      uses_codes_ = true;
    }
  }
  return rewritten ? *rewritten : query;
}

std::string Translator::print(const Query& given) {
  const Query& query = optimized(given);
  const Query* outer = std::exchange(scope_, &query);
  const size_t outer_ctes = visible_ctes_.size();
  std::vector<std::string> ctes;
  for (const Query::Named& cte : query.with) {
    if (query.recursive) visible_ctes_.push_back(&cte);
    ctes.push_back(
        format("{}{} AS ({})", quote_name(cte.name), name_list(cte.columns), print(*cte.query)));
    visible_ctes_.push_back(&cte);
  }
  std::string sql =
      ctes.empty() ? "" : format("WITH {}{} ", query.recursive ? "RECURSIVE " : "", join(ctes));
  const std::string body = print_body(query);
  // DuckDB sorts a set operation, or the probe that stands for one, only by its own columns.
  const bool is_probed = query_probes_.contains(&query);
  const bool computes_keys = std::ranges::any_of(
      query.order_by, [](const SortKey& key) { return key.expr.kind > Expr::Kind::Column; });
  sql += is_probed && computes_keys ? format("SELECT * FROM ({})", body) : body;
  if (!probing_ || !is_probed || computes_keys) sql += print(query.order_by);
  if (query.limit) sql += " LIMIT " + print(*query.limit);
  if (query.offset) sql += " OFFSET " + print(*query.offset);
  visible_ctes_.resize(outer_ctes);
  scope_ = outer;
  return sql;
}

std::string Translator::print_body(const Query& query) {
  switch (query.kind) {
    case Query::Kind::Select:
      return print_select(query);
    case Query::Kind::Values:
      return print_values(query);
    case Query::Kind::Nested:
      return format("SELECT * FROM ({})", print(query.operands[0]));
    case Query::Kind::SetOperation:
      break;
  }
  return print_set_operation(query);
}

std::string Translator::print_select(const Query& query) {
  const std::string from = query.from ? " FROM " + print(*query.from) : "";
  std::vector<std::string> items;
  for (const auto& [expr, alias] : query.items)
    items.push_back(print(expr) + (alias.empty() ? "" : " AS " + quote_name(alias)));
  std::string sql = format("SELECT {}{}", query.distinct ? "DISTINCT " : "", join(items));
  sql += from;
  if (query.where) sql += " WHERE " + print(*query.where);
  std::vector<std::string> keys;
  for (const Expr& key : query.group_by) keys.push_back(ordinal(key).value_or(print(key)));
  if (query.group_by_all || !keys.empty())
    sql += " GROUP BY " + (keys.empty() ? "ALL" : join(keys));
  if (query.having) sql += " HAVING " + print(*query.having);
  std::vector<std::string> windows;
  for (const auto& [name, window] : query.windows)
    windows.push_back(format("{} AS {}", quote_name(name), print(window)));
  if (!windows.empty()) sql += " WINDOW " + join(windows);
  if (query.qualify) sql += " QUALIFY " + print(*query.qualify);
  return sql;
}

std::string Translator::print(const Relation& relation) {
  std::string sql;
  std::string alias = relation.alias;
  std::vector<std::string> columns = relation.columns;
  if (relation.kind == Relation::Kind::Join) return print_join(relation);
  if (relation.query) {
    sql = format("({})", print(*relation.query));
  } else if (relation.expr) {
    const Expr& call = *relation.expr;
    const bool is_range = call.name == "range";
    if (!is_range && call.name != "explode" && call.name != "unnest") {
      fail_at(call.line, call.position,
              format("The table function '{}' is not supported", call.name));
    }
    sql = format("{}({})", is_range ? "range" : "unnest", join(print_each(call.args)));
    if (alias.empty()) alias = call.name;
    if (columns.empty()) columns = {is_range ? "id" : "col"};
  } else {
    sql = print_table(relation.table);
    if (alias.empty()) alias = relation.table.parts.back();
  }
  return alias.empty() ? sql : format("{} AS {}{}", sql, quote_name(alias), name_list(columns));
}

std::string Translator::print_join(const Relation& join) {
  const Relation& right = join.sides[1];
  const bool nested = right.kind == Relation::Kind::Join && join.join != ",";
  const bool conditional = join.expr || !join.columns.empty();
  const std::string keywords = join.join == "CROSS JOIN" && conditional ? "JOIN" : join.join;
  std::string sql = format("{} {} {}{}{}", print(join.sides[0]), keywords, nested ? "(" : "",
                           print(right), nested ? ")" : "");
  merges_keys_ |= !join.columns.empty() || keywords.starts_with("NATURAL");
  if (join.expr) return sql + " ON " + print(*join.expr);
  if (conditional) return sql + " USING " + name_list(join.columns);
  return keywords == "," || keywords == "CROSS JOIN" || keywords.starts_with("NATURAL")
             ? sql
             : sql + " ON true";
}

const Query* Translator::find_cte(const TableName& table) const {
  const auto cte =
      std::find_if(visible_ctes_.rbegin(), visible_ctes_.rend(), [&](const Query::Named* named) {
        return table.parts.size() == 1 && equals_ignoring_case(named->name, table.parts[0]);
      });
  return cte == visible_ctes_.rend() ? nullptr : (*cte)->query.get();
}

std::optional<size_t> Translator::source_number(const TableName& table) {
  if (!state_.views.contains(&table)) {
    auto [source, view] = resolve_(table);
    state_.views[&table] = view;
    if (!view) {
      state_.source_numbers[&table] = state_.sources.size();
      state_.sources.push_back(dialect_ == Dialect::Spark ? with_padded_chars(source) : source);
    }
  }
  if (state_.views[&table]) return std::nullopt;
  return state_.source_numbers[&table];
}

std::string Translator::print_table(const TableName& table) {
  if (const Query* cte = find_cte(table)) {
    ++cte_uses_[cte];
    return quote_name(table.parts[0]);
  }
  if (const auto number = source_number(table))
    return format("deltaic_scan({}, {})", state_.handle(), *number);
  if (++open_views_ > kDeepestView)
    fail(ErrorCode::InvalidSql, "The view '{}' refers to itself", table.parts[0]);
  auto outer_ctes = std::exchange(visible_ctes_, {});
  std::string sql = format("({})", print(*state_.views[&table]));
  visible_ctes_ = std::move(outer_ctes);
  --open_views_;
  return sql;
}

std::string Translator::print(const std::vector<SortKey>& keys) {
  std::vector<std::string> printed;
  for (const SortKey& key : keys) {
    const bool is_all = key.expr.kind == Expr::Kind::Column && keys.size() == 1 &&
                        to_lower(key.expr.names[0]) == "all";
    printed.push_back(format("{} {} NULLS {}",
                             is_all ? "ALL" : ordinal(key.expr).value_or(print(key.expr)),
                             key.descending ? "DESC" : "ASC", key.nulls_first ? "FIRST" : "LAST"));
  }
  return keys.empty() ? "" : " ORDER BY " + join(printed);
}

}  // namespace deltaic
