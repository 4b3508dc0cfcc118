#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "protocol/schema.h"
#include "protocol/value.h"

namespace deltaic {

enum class Comparison : uint8_t { Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual };

/// `a op b` says the same as `b mirrored(op) a`.
Comparison mirrored(Comparison op);

constexpr bool holds(Comparison op, std::weak_ordering order) {
  switch (op) {
    case Comparison::Equal:
      return order == 0;
    case Comparison::NotEqual:
      return order != 0;
    case Comparison::Less:
      return order < 0;
    case Comparison::LessOrEqual:
      return order <= 0;
    case Comparison::Greater:
      return order > 0;
    case Comparison::GreaterOrEqual:
      break;
  }
  return order >= 0;
}

/// A filter that can be judged from statistics and evaluated without the SQL engine. It has no
/// NOT, so that a NULL operand counts as false throughout. The default accepts every row.
struct Predicate {
  enum class Kind : uint8_t {
    And,
    Or,
    Compare,
    In,
    NotIn,
    IsNull,
    IsNotNull,
    Opaque,  ///< Stands for a condition that only the SQL engine can evaluate.
  };

  static Predicate all_of(std::vector<Predicate> children);
  static Predicate any_of(std::vector<Predicate> children);
  static Predicate comparison(ColumnPath column, Comparison op, Value value);
  static Predicate one_of(ColumnPath column, std::vector<Value> values);
  static Predicate is_null(ColumnPath column);
  static Predicate opaque() { return {.kind = Kind::Opaque}; }

  /// True where this predicate is false, and not where it is NULL.
  [[nodiscard]] Predicate negated() const;

  /// True where this predicate is false or NULL.
  [[nodiscard]] Predicate not_true() const;

  [[nodiscard]] bool accepts_all() const { return kind == Kind::And && children.empty(); }

  /// Whether no part is opaque.
  [[nodiscard]] bool is_exact() const;

  /// The columns that it reads, each once.
  [[nodiscard]] std::vector<ColumnPath> columns() const;

  Kind kind = Kind::And;
  std::vector<Predicate> children;
  ColumnPath column;
  Comparison op = Comparison::Equal;
  std::vector<Value> values;  ///< One for a comparison; sorted for In and NotIn.
};

/// What is known about a column in a file, row group or page. The default knows nothing.
struct Bounds {
  std::optional<Value> min;
  std::optional<Value> max;
  bool may_have_nulls = true;
  bool may_have_values = true;
  bool may_hide_nan = true;  ///< Most writers leave NaN out of the maximum.

  /// Every row holds `value`, as in a partition column.
  static Bounds exactly(const std::optional<Value>& value);
};

using BoundsLookup = std::function<const Bounds&(const ColumnPath&)>;

/// False only if no row within the bounds can satisfy the predicate.
bool may_match(const Predicate& predicate, const BoundsLookup& bounds);

/// True only if every row within the bounds satisfies the predicate.
bool must_match(const Predicate& predicate, const BoundsLookup& bounds);

}  // namespace deltaic
