#include "engine/coded_groups.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "engine/coded_source.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

class Rewriter {
 public:
  Rewriter(const Query& query, const Schema& schema) : query_(query), schema_(schema) {
    if (query.from)
      table_name_ = query.from->alias.empty() ? query.from->table.parts.back() : query.from->alias;
  }

  std::optional<Query> rewrite() {
    Query result = query_;
    result.group_by.clear();
    for (const Expr& key : query_.group_by) add_key(key, result.group_by);
    for (auto& [expr, alias] : result.items) {
      const auto column = column_of(expr);
      const auto shadowed = find_field(schema_, alias);
      is_safe_ &= !shadowed || shadowed == column || !coded_.contains(*shadowed);
      is_safe_ &= expr.kind != Expr::Kind::Star;
      if (alias.empty() && column) alias = schema_[*column].name;
      replace(expr);
    }
    if (result.having) replace(*result.having);
    for (SortKey& key : result.order_by) replace(key.expr);
    if (!is_safe_ || coded_.empty() || query_.qualify || !query_.windows.empty())
      return std::nullopt;
    return result;
  }

 private:
  [[nodiscard]] std::optional<size_t> column_of(const Expr& expr) const {
    const bool is_qualified = expr.names.size() == 2 && !find_field(schema_, expr.names[0]) &&
                              equals_ignoring_case(expr.names[0], table_name_);
    if (expr.kind != Expr::Kind::Column || (expr.names.size() > 1 && !is_qualified))
      return std::nullopt;
    return find_field(schema_, expr.names.back());
  }

  void add_key(const Expr& key, std::vector<Expr>& keys) {
    const auto position = is_integral(key.literal.type.id) && key.literal.value
                              ? std::get<Int128>(*key.literal.value)
                              : 0;
    const bool is_position = position >= 1 && position <= std::ssize(query_.items);
    const auto column =
        column_of(is_position ? query_.items[static_cast<size_t>(position - 1)].expr : key);
    is_safe_ &= column.has_value();
    if (column && schema_[*column].type.id == TypeId::String) {
      coded_.insert(*column);
      keys.push_back(Expr::column(code_column(*column)));

    } else {
      keys.push_back(key);
    }
  }

  void replace(Expr& expr) {
    is_safe_ &=
        !expr.query && !expr.window && expr.kind != Expr::Kind::Lambda && expr.name != "grouping";
    is_safe_ &= expr.kind != Expr::Kind::Star || (expr.args.empty() && expr.names.empty());
    if (const auto column = column_of(expr); column && coded_.contains(*column)) {
      expr = Expr::call("coded text", {Expr::column(code_column(*column))});
      return;
    }
    for (Expr& argument : expr.args) replace(argument);
  }

  const Query& query_;
  const Schema& schema_;
  std::string table_name_;
  std::set<size_t> coded_;
  bool is_safe_ = true;
};

}  // namespace

std::optional<Query> group_by_codes(const Query& query, const Schema& schema) {
  return Rewriter(query, schema).rewrite();
}

}  // namespace deltaic
