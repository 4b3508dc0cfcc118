#include "engine/scopes.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "base/fail.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

using Column = ScopeColumn;
using Columns = ScopeColumns;

const Column* find_column(const Columns& columns, std::span<const std::string> names) {
  const auto found = std::ranges::find_if(columns, [&](const Column& column) {
    return equals_ignoring_case(column.name, names.back()) &&
           (names.size() == 1 ? !column.is_merged : equals_ignoring_case(column.table, names[0]));
  });
  return found == columns.end() ? nullptr : &*found;
}

Columns renamed(Columns columns, const std::string& table, const std::vector<std::string>& names) {
  if (!names.empty()) {
    columns.erase(std::ranges::find(columns, "", &Column::name), columns.end());
    columns.resize(std::max(columns.size(), names.size()));
  }
  for (size_t i = 0; i < columns.size(); ++i)
    columns[i] = {
        i < names.size() ? names[i] : columns[i].name, columns[i].type, table, false, false, {i}};
  return columns;
}

/// Makes one column of the two that USING or NATURAL equates, if both sides have the name.
std::optional<Column> merge_key(const std::string& name, const std::string& keywords, Columns& left,
                                Columns& right) {
  const Column* first = find_column(left, {&name, 1});
  const Column* second = find_column(right, {&name, 1});
  if (first == nullptr || second == nullptr) return std::nullopt;
  if (!first->type.empty() && !second->type.empty() && first->type != second->type) {
    fail(ErrorCode::Unsupported,
         "'{}' is {} on one side of the join and {} on the other. Compare them with ON", name,
         first->type, second->type);
  }
  Column key = keywords.ends_with("RIGHT JOIN") ? *second : *first;
  key.table.clear();
  key.is_key = true;
  if (keywords.ends_with("FULL JOIN")) {
    key.type.clear();
    std::ranges::copy(second->places, std::back_inserter(key.places));
  }
  left[first - left.data()].is_merged = right[second - right.data()].is_merged = true;
  return key;
}

class Follower {
 public:
  Follower(const TableResolver& resolve, const ScopeHooks& hooks)
      : resolve_(resolve), hooks_(hooks) {}

  Columns visit(const Query& query, const Scope* outer) {
    const size_t outer_ctes = ctes_.size();
    for (const Query::Named& cte : query.with) {
      if (query.recursive) ctes_.emplace_back(cte.name, renamed({}, "", cte.columns));
      Columns columns = renamed(visit(*cte.query, outer), "", cte.columns);
      ctes_.emplace_back(cte.name, std::move(columns));
    }
    const Columns from = query.from ? visit(*query.from, outer) : Columns();
    Columns result;
    for (const Query& operand : query.operands) {
      Columns columns = visit(operand, outer);
      if (result.empty()) result = std::move(columns);
    }
    for (const auto& row : query.rows) {
      for (const Expr& cell : row) visit(cell, outer);
      while (result.size() < row.size())
        result.push_back({fmt::format("col{}", result.size() + 1)});
    }
    // An alias is the second meaning of a name before the grouping, and the first after it.
    const Scope aliases{&result, outer};
    const Scope before{&from, &aliases};
    const Scope after{&result, &before};
    for (const auto& [expr, alias] : query.items) {
      visit(expr, &before);
      if (expr.kind == Expr::Kind::Star) {
        if (hooks_.on_star) hooks_.on_star(expr, from);
        Columns columns = columns_of_star(expr, from);
        if (columns.empty()) columns.emplace_back();
        std::ranges::move(renamed(std::move(columns), "", {}), std::back_inserter(result));
        if (result.size() > kMostColumns)
          fail(ErrorCode::InvalidSql, "The query has more than {} columns", kMostColumns);
      } else {
        result.push_back({alias.empty() && !expr.names.empty() ? expr.names.back() : alias,
                          type_of(expr, &before)});
      }
    }
    if (query.where) visit(*query.where, &before);
    for (const Expr& key : query.group_by) visit(key, &before);
    for (const auto& [name, window] : query.windows) visit(window, &before);
    if (query.having) visit(*query.having, &after);
    if (query.qualify) visit(*query.qualify, &before);
    for (const SortKey& key : query.order_by) visit(key.expr, &after);
    ctes_.resize(outer_ctes);
    return result;
  }

 private:
  Columns visit(const Relation& relation, const Scope* outer) {
    if (relation.kind == Relation::Kind::Join) return visit_join(relation, outer);
    if (relation.query)
      return renamed(visit(*relation.query, outer), relation.alias, relation.columns);
    if (relation.expr) {
      visit(*relation.expr, outer);
      return renamed({{relation.expr->name == "range" ? "id" : "col"}}, relation.alias,
                     relation.columns);
    }
    return renamed(visit(relation.table),
                   relation.alias.empty() ? relation.table.parts.back() : relation.alias,
                   relation.columns);
  }

  Columns visit(const TableName& table) {
    for (auto cte = ctes_.rbegin(); cte != ctes_.rend(); ++cte) {
      if (table.parts.size() == 1 && equals_ignoring_case(cte->first, table.parts[0]))
        return cte->second;
    }
    const auto [source, view] = resolve_(table);
    Columns columns;
    if (view) {
      auto outer_ctes = std::exchange(ctes_, {});
      columns = visit(*view, nullptr);
      ctes_ = std::move(outer_ctes);
    } else {
      for (const Field& field : source->schema()) columns.push_back({field.name, char_type(field)});
    }
    return columns;
  }

  Columns visit_join(const Relation& join, const Scope* outer) {
    Columns left = visit(join.sides[0], outer);
    const Scope lateral{&left, outer};
    Columns right = visit(join.sides[1], &lateral);
    const Scope both{&right, &lateral};
    if (join.expr) visit(*join.expr, &both);
    const size_t left_width = left.size() - std::ranges::count(left, true, &Column::is_key);
    for (Column& column : right) {
      for (size_t& place : column.places) place += left_width;
    }
    std::vector<std::string> names = join.columns;
    if (join.join.starts_with("NATURAL"))
      std::ranges::transform(left, std::back_inserter(names), &Column::name);
    Columns joined;
    for (const std::string& name : names) {
      if (auto key = merge_key(name, join.join, left, right)) joined.push_back(*std::move(key));
    }
    std::ranges::move(left, std::back_inserter(joined));
    if (!join.join.ends_with("SEMI JOIN") && !join.join.ends_with("ANTI JOIN"))
      std::ranges::move(right, std::back_inserter(joined));
    return joined;
  }

  void visit(const Window& window, const Scope* scope) {
    for (const Expr& key : window.partition_by) visit(key, scope);
    for (const SortKey& key : window.order_by) visit(key.expr, scope);
  }

  void visit(const Expr& expr, const Scope* scope) {
    const Columns parameters =
        expr.kind == Expr::Kind::Lambda ? renamed({}, "", expr.names) : Columns();
    const Scope inner{&parameters, scope};
    for (const Expr& argument : expr.args) visit(argument, parameters.empty() ? scope : &inner);
    if (expr.query) visit(*expr.query, scope);
    if (expr.filter) visit(*expr.filter, scope);
    if (expr.window) visit(*expr.window, scope);
    if (expr.kind == Expr::Kind::Call && hooks_.on_call) hooks_.on_call(expr, scope);
  }

  const TableResolver& resolve_;
  const ScopeHooks& hooks_;
  std::vector<std::pair<std::string, Columns>> ctes_;
};

}  // namespace

std::string char_type(const Field& column) {
  std::string type = to_lower(member_text(column.metadata, kDeclaredTypeKey).value_or(""));
  for (size_t at = type.find(kChar); at != std::string::npos; at = type.find(kChar, at + 1)) {
    if (at == 0 || !is_letter(type[at - 1])) return type;
  }
  return "";
}

std::string type_of(const Expr& expr, const Scope* scope) {
  if (expr.kind != Expr::Kind::Column || expr.names.size() > 2) return "";
  for (; scope != nullptr; scope = scope->outer) {
    if (const Column* column = find_column(*scope->columns, expr.names)) return column->type;
  }
  return "";
}

Columns columns_of_star(const Expr& star, const Columns& from) {
  const auto is_left_out = [&](const Column& column) {
    return std::ranges::any_of(star.args, [&](const Expr& except) {
      return except.kind == Expr::Kind::Column &&
             equals_ignoring_case(except.names.back(), column.name) &&
             (except.names.size() == 1 || equals_ignoring_case(except.names[0], column.table));
    });
  };
  Columns columns;
  std::ranges::copy_if(from, std::back_inserter(columns), [&](const Column& column) {
    return !is_left_out(column) &&
           (star.names.empty() ? !column.is_merged
                               : equals_ignoring_case(column.table, star.names.back()));
  });
  return columns;
}

Columns follow_columns(const Query& query, const TableResolver& resolve, const ScopeHooks& hooks) {
  return Follower(resolve, hooks).visit(query, nullptr);
}

}  // namespace deltaic
