#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "deltaic/changes.h"
#include "engine/query.h"

// DELETE, UPDATE and MERGE as one kind of request. The first two have one clause and no source.

namespace deltaic {

/// What the target goes by where the user names it nothing. No table can be called so.
constexpr auto kTargetName = "deltaic target";

struct Assignment {
  std::vector<std::string> target;
  Expr value;
};

struct Clause {
  MergeClause::When when = MergeClause::When::Matched;
  MergeClause::Action action = MergeClause::Action::Update;
  std::optional<Expr> condition;
  std::optional<std::vector<Assignment>> assignments;  ///< Nothing stands for `*`.
  std::vector<std::string> except;
};

struct ChangeRequest {
  std::string operation;
  std::optional<Expr> condition;  ///< WHERE, or a merge's ON.
  std::string condition_text;
  std::vector<Clause> clauses;
  std::string target_alias;
  SourcePtr source;  ///< It gives the same rows every time.
  std::string source_alias;

  TableResolver resolve;                  ///< For subqueries.
  std::function<bool()> has_read_target;  ///< Whether they, or the source, did.
};

}  // namespace deltaic
