#pragma once

#include <span>
#include <string>
#include <vector>

#include "ops/change_request.h"
#include "protocol/definition.h"

namespace deltaic {

/// The query that finds a request's changes. Each of its rows has the position of a target row, or
/// null for an insert, then the number of the clause that applies, then the values that clauses
/// assign. Rows come in the order of their positions, inserts last.
class ChangePlan {
 public:
  static constexpr int kPosition = 0;
  static constexpr int kClause = 1;

  struct Store {
    ColumnPath path;
    int value;  ///< The query's column.
  };

  struct Step {
    MergeClause::Action action;
    std::vector<Store> stores;
  };

  /// The request must outlive the plan.
  ChangePlan(const ChangeRequest& request, const Schema& table, Dialect dialect, bool evolves);

  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] bool has(MergeClause::Action action) const;

  /// `target` has the table's columns and then the position.
  [[nodiscard]] BatchStream run(const SourcePtr& target, const Settings& settings) const;

 private:
  [[nodiscard]] bool has(MergeClause::When when) const;
  [[nodiscard]] std::vector<Assignment> assignments_of(const Clause& clause) const;
  [[nodiscard]] Expr scoped(Expr expr, MergeClause::When when) const;
  [[nodiscard]] Expr choose_clause() const;
  [[nodiscard]] Relation joined() const;
  void add_step(const Clause& clause, const Expr& chosen);

  const ChangeRequest& request_;
  const Schema& table_;
  Dialect dialect_;
  bool evolves_;
  std::vector<Step> steps_;
  std::vector<SelectItem> items_;
};

/// The table's schema with the source's new columns that the clauses store.
Schema evolved_schema(const ChangeRequest& request, const TableDefinition& definition);

/// A column's name without the target's alias.
std::span<const std::string> unqualified(std::span<const std::string> names,
                                         const std::string& alias, const Schema& table);

}  // namespace deltaic
