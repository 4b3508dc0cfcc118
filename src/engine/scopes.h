#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/query.h"

namespace deltaic {

// Follows names to their columns through a query, for what must be known before DuckDB binds it.

constexpr std::string_view kChar = "char(";

/// The declared type of a column that is or holds a CHAR, and else nothing.
std::string char_type(const Field& column);

struct ScopeColumn {
  std::string name;  ///< Empty for the fields of `struct.*`, whose number is not known.
  std::string type;  ///< As `char_type` gives it.
  std::string table;
  bool is_merged = false;  ///< By USING, so that only a qualified name reaches it.
  bool is_key = false;     ///< It is what USING made of two others.

  /// From 0, among the columns of the tables of its FROM. A full join's key has several.
  std::vector<size_t> places;
};

using ScopeColumns = std::vector<ScopeColumn>;

struct Scope {
  const ScopeColumns* columns;
  const Scope* outer;
};

/// The declared type of an expression that only names a column. A struct's field has none.
std::string type_of(const Expr& expr, const Scope* scope);

/// The columns that a star of a select list stands for, in Spark's order.
ScopeColumns columns_of_star(const Expr& star, const ScopeColumns& from);

struct ScopeHooks {
  std::function<void(const Expr& call, const Scope*)> on_call;
  std::function<void(const Expr& star, const ScopeColumns& from)> on_star;
};

/// Returns the query's columns. Those of a set operation are its first operand's.
ScopeColumns follow_columns(const Query& query, const TableResolver& resolve,
                            const ScopeHooks& hooks);

}  // namespace deltaic
