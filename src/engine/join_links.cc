#include "engine/join_links.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "base/text.h"
#include "data/key_set.h"

namespace deltaic {
namespace {

/// What a name can refer to in one FROM.
struct Scope {
  struct Table {
    std::string alias;
    size_t source;
  };

  std::vector<Table> tables;
  bool has_others = false;  ///< Relations whose columns are not known here.
  const Query* query = nullptr;
  const Scope* outer = nullptr;
};

class LinkFinder {
 public:
  explicit LinkFinder(const QueryState& state) : state_(state) {}

  /// `outer` is given only for a subquery in a WHERE, which sees all of that FROM.
  void visit(const Query& query, const Scope* outer = nullptr) {
    for (const Query::Named& cte : query.with) visit(*cte.query);
    for (const Query& operand : query.operands) visit(operand);
    Scope scope{.query = &query, .outer = outer};
    if (query.from) add(*query.from, scope);
    if (query.where) {
      link(*query.where, scope);
      visit(*query.where, &scope);
    }
    for (const SelectItem& item : query.items) visit(item.expr, nullptr);
    if (query.having) visit(*query.having, nullptr);
  }

  std::vector<JoinLink> links;

 private:
  void visit(const Expr& expr, const Scope* scope) {
    if (expr.query) visit(*expr.query, scope);
    for (const Expr& argument : expr.args) visit(argument, scope);
  }

  void add(const Relation& relation, Scope& scope) {
    const std::string& join = relation.join;
    const bool is_left = join == "LEFT JOIN" && relation.columns.empty();
    if (is_left || join == "," || join == "JOIN" || join == "INNER JOIN" || join == "CROSS JOIN") {
      Scope own{.query = scope.query};
      add(relation.sides[0], own);
      const size_t right = own.tables.size();
      add(relation.sides[1], own);
      if (relation.expr) link(*relation.expr, own, is_left ? right : 0);
      for (const std::string& name : own.tables.size() == 2 && !own.has_others
                                         ? relation.columns
                                         : std::vector<std::string>()) {
        const auto side = [&](size_t i) {
          return Expr{.kind = Expr::Kind::Column, .names = {own.tables[i].alias, name}};
        };
        link(Expr::call("=", {side(0), side(1)}), own);
      }
      scope.tables.insert(scope.tables.end(), own.tables.begin(), own.tables.end());
      scope.has_others = scope.has_others || own.has_others;
      return;
    }
    const auto number = state_.source_numbers.find(&relation.table);
    if (number != state_.source_numbers.end() && relation.columns.empty()) {
      scope.tables.push_back(
          {relation.alias.empty() ? relation.table.parts.back() : relation.alias, number->second});
      return;
    }
    scope.has_others = true;
    Scope hidden{.query = scope.query};
    for (const Relation& side : relation.sides) add(side, hidden);
    if (relation.query) visit(*relation.query);
    if (const auto view = state_.views.find(&relation.table);
        view != state_.views.end() && view->second)
      visit(*view->second);
  }

  /// Nothing unless the expression is surely that column.
  [[nodiscard]] std::optional<ScanColumn> resolve(const Expr& expr, const Scope& scope) const {
    if (expr.kind != Expr::Kind::Column || expr.names.size() > 2) return std::nullopt;
    const auto is_first = [&](const std::string& name) {
      return equals_ignoring_case(name, expr.names[0]);
    };
    std::vector<ScanColumn> found;
    bool is_shadowed =
        scope.has_others || std::ranges::any_of(scope.query->items, is_first, &SelectItem::alias);
    for (const auto& [alias, source] : scope.tables) {
      const Schema& schema = state_.sources[source]->schema();
      const auto column = find_field(schema, expr.names.back());
      if (column && (expr.names.size() == 1 || is_first(alias))) found.push_back({source, *column});
      is_shadowed = is_shadowed || is_first(alias) || find_field(schema, expr.names[0]);
    }
    if (found.size() == 1) return found[0];
    return found.empty() && !is_shadowed && scope.outer != nullptr ? resolve(expr, *scope.outer)
                                                                   : std::nullopt;
  }

  /// The condition drops rows of the scope's tables from `first` on.
  void link(const Expr& condition, const Scope& scope, size_t first = 0) {
    if (condition.kind != Expr::Kind::Call) return;
    for (size_t side = 0; side < condition.args.size(); ++side) {
      if (condition.name == "and") link(condition.args[side], scope, first);
      if (condition.name != "=" || condition.args.size() != 2) continue;
      const auto from = resolve(condition.args[side], scope);
      const auto to = resolve(condition.args[1 - side], scope);
      const auto droppable = std::span(scope.tables).subspan(first);
      if (from && to && from->source != to->source &&
          std::ranges::count(droppable, to->source, &Scope::Table::source) > 0 &&
          state_.sources[to->source]->can_filter(to->column) &&
          KeySet::can_compare(field(*from), field(*to)))
        links.push_back({*from, *to});
    }
  }

  [[nodiscard]] const Field& field(ScanColumn place) const {
    return state_.sources[place.source]->schema()[place.column];
  }

  const QueryState& state_;
};

bool stays_in_its_rows(const Expr& expr) {
  return !expr.query && !expr.window && (!expr.filter || stays_in_its_rows(*expr.filter)) &&
         std::ranges::all_of(expr.args, stays_in_its_rows);
}

}  // namespace

std::vector<JoinLink> find_join_links(const Query& query, const QueryState& state) {
  LinkFinder finder(state);
  finder.visit(query);
  return std::move(finder.links);
}

bool is_single_scan(const Query& query, const QueryState& state) {
  const auto stays = [](const std::optional<Expr>& expr) {
    return !expr || stays_in_its_rows(*expr);
  };
  return query.with.empty() && query.from && state.source_numbers.contains(&query.from->table) &&
         !query.qualify && stays(query.where) && stays(query.having) &&
         std::ranges::all_of(query.items, stays_in_its_rows, &SelectItem::expr) &&
         std::ranges::all_of(query.order_by, stays_in_its_rows, &SortKey::expr);
}

}  // namespace deltaic
