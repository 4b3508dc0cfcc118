#include "engine/collations.h"

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

/// These give the same under every collation. The first kind gives no string.
constexpr std::array<std::string_view, 8> kBlind = {
    "isnull", "isnotnull", "count", "length", "char_length", "octet_length", "size", "cardinality"};
constexpr std::array<std::string_view, 15> kCarrying = {
    "case of", "concat",       "||",    "coalesce",  "nvl",    "ifnull", "if",   "case when",
    "struct",  "named_struct", "array", "substring", "substr", "left",   "right"};

class CollationCheck {
 public:
  explicit CollationCheck(const QueryState& state) : state_(state) {
    for (const SourcePtr& source : state.sources) {
      for (const Field& column : source->schema()) {
        if (any_field({column},
                      [](const Field& field) { return field.metadata.contains(kCollationsKey); }))
          names_.insert(fold_case(column.name));
      }
    }
  }

  [[nodiscard]] bool has_work() const { return !names_.empty(); }

  /// Each of these returns whether the result may hold a collated string.
  bool visit(const Query& query) {
    for (const Query::Named& cte : query.with) rename(cte.columns, visit(*cte.query));
    bool any = query.from && visit(*query.from);
    std::vector<bool> items;
    for (const auto& [expr, alias] : query.items) {
      items.push_back(expr.kind == Expr::Kind::Star ? any : visit(expr));
      if (items.back() && expr.kind != Expr::Kind::Star) rename({alias}, true);
    }
    any = std::ranges::count(items, true) > 0;
    for (const auto& row : query.rows) {
      for (const Expr& cell : row) any = visit(cell) || any;
    }
    for (const Query& operand : query.operands) any = visit(operand) || any;
    if (any && (query.distinct || query.group_by_all || query.kind == Query::Kind::SetOperation))
      refuse({});
    for (const auto& condition : {query.where, query.having, query.qualify}) {
      if (condition) visit(*condition);
    }
    const bool has_star = std::ranges::any_of(
        query.items, [](const SelectItem& item) { return item.expr.kind == Expr::Kind::Star; });
    const auto forbid_key = [&](const Expr& key) {
      forbid(key);
      const bool is_all =
          key.kind == Expr::Kind::Column && equals_ignoring_case(key.names[0], "all");
      const auto* number = key.literal.value ? std::get_if<Int128>(&*key.literal.value) : nullptr;
      const bool is_known =
          number != nullptr && !has_star && *number >= 1 && *number <= std::ssize(items);
      if (is_known ? items[static_cast<size_t>(*number - 1)] : any && (is_all || number != nullptr))
        refuse(key);
    };
    for (const Expr& key : query.group_by) forbid_key(key);
    for (const SortKey& key : query.order_by) forbid_key(key.expr);
    for (const auto& [name, window] : query.windows) visit(window);
    return any;
  }

 private:
  bool visit(const Relation& relation) {
    bool any = relation.query && visit(*relation.query);
    for (const Relation& side : relation.sides) any = visit(side) || any;
    if (relation.expr) any = visit(*relation.expr) || any;
    if (relation.kind == Relation::Kind::Table) {
      const auto view = state_.views.find(&relation.table);
      any = view == state_.views.end() || !view->second || visit(*view->second);
    }
    if (relation.kind != Relation::Kind::Join) rename(relation.columns, any);
    for (const std::string& name :
         relation.sides.empty() ? std::vector<std::string>() : relation.columns)
      forbid(Expr::column(name));
    if (any && relation.join.starts_with("NATURAL")) refuse({});
    return any;
  }

  bool visit(const Expr& expr) {
    if (expr.kind == Expr::Kind::Column)
      return std::ranges::any_of(
          expr.names, [&](const std::string& name) { return names_.contains(fold_case(name)); });
    if (expr.window) visit(*expr.window);
    if (expr.filter) visit(*expr.filter);
    if (expr.name == "case of") {
      forbid(expr.args[0]);
      for (size_t i = 1; i + 1 < expr.args.size(); i += 2) forbid(expr.args[i]);
    }
    bool any = expr.query && visit(*expr.query) && expr.name != "exists";
    for (const Expr& argument : expr.args) any = visit(argument) || any;
    if (!any || (!expr.distinct && std::ranges::count(kBlind, expr.name) > 0)) return false;
    if (expr.kind == Expr::Kind::Cast)
      return !is_scalar(expr.literal.type.id) || expr.literal.type.id == TypeId::String;
    if (expr.name != "scalar" && std::ranges::count(kCarrying, expr.name) == 0) refuse(expr);
    return true;
  }

  void visit(const Window& window) {
    for (const Expr& key : window.partition_by) forbid(key);
    for (const SortKey& key : window.order_by) forbid(key.expr);
  }

  void rename(const std::vector<std::string>& names, bool is_collated) {
    for (const std::string& name : is_collated ? names : std::vector<std::string>())
      names_.insert(fold_case(name));
  }

  void forbid(const Expr& key) {
    if (visit(key)) refuse(key);
  }

  [[noreturn]] void refuse(const Expr& place) const {
    std::vector<std::string> names(names_.begin(), names_.end());
    std::erase(names, "");
    const std::string message =
        "This compares or searches strings with a collation, which Deltaic cannot do: " +
        join(names);
    throw Error(ErrorCode::Unsupported,
                place.line > 0 ? message + " (line " + std::to_string(place.line) + ')' : message);
  }

  const QueryState& state_;
  std::set<std::string> names_;
};

}  // namespace

void require_no_collation(const Query& query, const QueryState& state) {
  if (CollationCheck check(state); check.has_work()) check.visit(query);
}

}  // namespace deltaic
