#include "engine/joined_stars.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "engine/duckdb_sql.h"
#include "engine/scopes.h"
#include "engine/tokens.h"

namespace deltaic {
namespace {

/// By its place, since a name may be there twice. A key goes by its name if that is enough, so that
/// GROUP BY knows it.
std::string item_for(const ScopeColumn& column, const ScopeColumns& from) {
  const auto is_namesake = [&](const ScopeColumn& other) {
    return !other.is_merged && equals_ignoring_case(other.name, column.name);
  };
  if (column.is_key && std::ranges::count_if(from, is_namesake) == 1)
    return quote_name(column.name);
  std::vector<std::string> places;
  for (const size_t place : column.places) places.push_back(fmt::format("#{}", place + 1));
  return fmt::format("{} AS {}",
                     places.size() == 1 ? places[0] : fmt::format("coalesce({})", join(places)),
                     quote_name(column.name));
}

std::string select_list(const Expr& star, const ScopeColumns& from) {
  if (std::ranges::count(from, "", &ScopeColumn::name) > 0)
    fail_at(
        star.line, star.position,
        "A * cannot cover both a struct's * and a join with USING or NATURAL. List the columns");
  for (const Expr& except : star.args) {
    if (columns_of_star({.args = {except}}, from).size() == columns_of_star({}, from).size())
      fail_at(except.line, except.position, "EXCEPT names no column of the join");
  }
  std::vector<std::string> items;
  for (const ScopeColumn& column : columns_of_star(star, from))
    items.push_back(item_for(column, from));
  if (items.empty()) fail_at(star.line, star.position, "EXCEPT leaves no column");
  return join(items);
}

}  // namespace

std::map<const Expr*, std::string> joined_stars(const Query& query, const TableResolver& resolve) {
  std::map<const Expr*, std::string> lists;
  const auto note = [&](const Expr& star, const ScopeColumns& from) {
    if (star.names.empty() && std::ranges::any_of(from, &ScopeColumn::is_key))
      lists[&star] = select_list(star, from);
  };
  follow_columns(query, resolve, {.on_star = note});
  return lists;
}

}  // namespace deltaic
