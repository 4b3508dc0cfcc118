#pragma once

// Operations whose meaning depends on their operands' types. The translator learns those from
// DuckDB's binder, and a rule then writes plain DuckDB SQL with the dialect's meaning.

#include <functional>
#include <span>

#include "deltaic/write_options.h"
#include "engine/syntax.h"

namespace deltaic {

struct Operand {
  std::string sql;
  DataType type;  ///< Variant stands for any type that Delta lacks, such as an interval.
  std::string duckdb_type;
  const Expr* expr = nullptr;
};

struct Translated {
  std::string sql;
  std::string duckdb_type;
};

/// For an aggregate, operand 0 is its argument, and `aggregate(name, argument)` prints a call with
/// its DISTINCT, FILTER and OVER.
struct RuleInput {
  const Expr& call;
  Dialect dialect;
  std::span<const Operand> operands;
  std::function<std::string(std::string_view, const std::string&)> aggregate;
  /// Prints the call as if it had no rule, with these arguments.
  std::function<std::string(const std::vector<std::string>&)> plain;
};

using Rule = Translated (*)(const RuleInput&);

/// Null if the expression's meaning does not depend on types. The query of IN is its last
/// operand, with the type of a struct if it has several columns.
Rule rule_for(const Expr& expr);

bool is_aggregate(Rule rule);

}  // namespace deltaic
