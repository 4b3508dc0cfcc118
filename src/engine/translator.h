#pragma once

#include <set>

#include "engine/query.h"
#include "engine/query_state.h"
#include "engine/typed_rules.h"

namespace deltaic {

/// Prints a query as DuckDB's SQL, in up to two passes. Where the meaning depends on types, the
/// first pass prints a call of `deltaic_probe`. Binding that SQL reports the operands' types to
/// `resolve`, and the second pass prints the real operation. Expressions are in
/// translate_expression.cc, queries in translate_query.cc, and set operations and VALUES in
/// translate_rows.cc.
class Translator {
 public:
  /// Adds each table that the query mentions to the state's sources. The query must outlive the
  /// translator.
  Translator(const Query& query, Dialect dialect, TableResolver resolve, QueryState& state,
             bool may_use_codes)
      : root_(query),
        dialect_(dialect),
        resolve_(std::move(resolve)),
        state_(state),
        may_use_codes_(may_use_codes) {}

  [[nodiscard]] const Query& query() const { return root_; }

  std::string first_pass();
  [[nodiscard]] bool has_probes() const { return !probes_.empty(); }

  [[nodiscard]] bool uses_codes() const { return uses_codes_; }
  [[nodiscard]] bool has_set_operation() const { return has_set_operation_; }
  /// Records a probe's operand types, and returns its DuckDB type.
  std::string resolve(size_t probe, std::vector<Operand> operands);

  std::string second_pass();

 private:
  struct Probe {
    const Expr* expr = nullptr;    ///< Null in a set operation or VALUES.
    const Query* scope = nullptr;  ///< Null for an operand of a set operation.
    std::optional<std::vector<Operand>> operands;
  };

  std::string print(const Query& given);
  std::string print_body(const Query& query);
  std::string print_select(const Query& query);
  std::string print(const Relation& relation);
  std::string print_join(const Relation& join);
  std::string print_table(const TableName& table);
  /// Null if the name is no CTE's.
  [[nodiscard]] const Query* find_cte(const TableName& table) const;
  /// Nothing for a view.
  std::optional<size_t> source_number(const TableName& table);
  const Query& optimized(const Query& query);

  std::string print_values(const Query& query);
  std::string print_set_operation(const Query& query);
  std::string probe_set_operation(const Query& query, const std::vector<std::string>& operands,
                                  bool is_recursive);
  /// The number of the probe for the query's columns. Those of its operands follow it.
  size_t probe_for(const Query& query);
  /// The types of each row of VALUES or operand of a set operation. Empty if DuckDB never bound it.
  [[nodiscard]] std::vector<std::vector<Operand>> row_types(const Query& query) const;
  [[nodiscard]] std::vector<std::string> column_names(const Query& query) const;
  /// A struct of the columns of VALUES or a set operation, as a DuckDB type.
  [[nodiscard]] std::string row_type_sql(const Query& query) const;

  std::string print(const Expr& expr);
  std::vector<std::string> print_each(std::span<const Expr> exprs);
  std::vector<std::string> print_arguments(const Expr& call);
  std::string print_call(const Expr& call, const std::vector<std::string>& args);
  std::optional<std::string> print_special_form(const Expr& call,
                                                const std::vector<std::string>& args);
  std::string print_aggregate_tail(const Expr& call, const std::string& args);
  std::string print_typed(const Expr& expr, Rule rule);
  size_t probe_for(const Expr& expr);
  [[nodiscard]] std::string print_probe(size_t number, std::vector<std::string> operands) const;
  std::string print(const Window& window);
  std::string print(const std::vector<SortKey>& keys);

  const Query& root_;
  Dialect dialect_;
  TableResolver resolve_;
  QueryState& state_;
  bool may_use_codes_;
  bool uses_codes_ = false;
  bool has_set_operation_ = false;
  bool merges_keys_ = false;
  int open_views_ = 0;
  size_t printed_bytes_ = 0;  ///< Of calls, in this pass.
  bool probing_ = true;
  const Query* scope_ = nullptr;
  std::vector<const Query::Named*> visible_ctes_;
  std::map<const Query*, size_t> cte_uses_;
  std::set<const Expr*> padded_;  ///< The comparisons of CHAR columns.
  std::map<const Expr*, std::string> joined_stars_;

  std::map<const Query*, std::optional<Query>> rewritten_;
  std::vector<Probe> probes_;
  std::map<const Expr*, size_t> probe_numbers_;
  std::map<const Query*, size_t> query_probes_;
};

}  // namespace deltaic
