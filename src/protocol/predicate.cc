#include "protocol/predicate.h"

#include <algorithm>
#include <limits>

namespace deltaic {
namespace {

using Kind = Predicate::Kind;

bool is_less(const Value& left, const Value& right) { return compare(left, right) < 0; }

Comparison opposite(Comparison op) {
  switch (op) {
    case Comparison::Equal:
      return Comparison::NotEqual;
    case Comparison::NotEqual:
      return Comparison::Equal;
    case Comparison::Less:
      return Comparison::GreaterOrEqual;
    case Comparison::LessOrEqual:
      return Comparison::Greater;
    case Comparison::Greater:
      return Comparison::LessOrEqual;
    case Comparison::GreaterOrEqual:
      break;
  }
  return Comparison::Less;
}

Predicate combine(Kind kind, std::vector<Predicate> children) {
  Predicate result{.kind = kind};
  for (Predicate& child : children) {
    if (child.kind == kind) {
      std::ranges::move(child.children, std::back_inserter(result.children));
    } else {
      result.children.push_back(std::move(child));
    }
  }
  return result.children.size() == 1 ? std::move(result.children[0]) : std::move(result);
}

bool may_compare(const Bounds& bounds, Comparison op, const Value& value) {
  if (const auto* real = std::get_if<double>(&value); real != nullptr && bounds.may_hide_nan) {
    if (holds(op, compare(std::numeric_limits<double>::quiet_NaN(), *real))) return true;
  }
  const auto low = bounds.min ? compare(*bounds.min, value) : std::weak_ordering::less;
  const auto high = bounds.max ? compare(*bounds.max, value) : std::weak_ordering::greater;
  if (op == Comparison::Equal) return low <= 0 && high >= 0;
  return holds(op, low) || holds(op, high);
}

bool may_be_one_of(const Bounds& bounds, const std::vector<Value>& sorted) {
  if (sorted.empty()) return false;
  // NaN sorts last, and may lie outside the bounds.
  if (may_compare(bounds, Comparison::Equal, sorted.back())) return true;
  const auto first =
      bounds.min ? std::ranges::lower_bound(sorted, *bounds.min, is_less) : sorted.begin();
  return first != sorted.end() && may_compare(bounds, Comparison::Equal, *first);
}

/// Judges a test of one column as if it were of the given kind and operator.
bool leaf_may_match(Kind kind, Comparison op, const std::vector<Value>& values,
                    const Bounds& bounds) {
  if (kind == Kind::IsNull) return bounds.may_have_nulls;
  if (!bounds.may_have_values) return false;
  if (kind == Kind::Compare) return may_compare(bounds, op, values[0]);
  if (kind == Kind::In) return may_be_one_of(bounds, values);
  if (kind == Kind::IsNotNull || !bounds.min) return true;
  return !std::ranges::binary_search(values, *bounds.min, is_less) ||
         may_compare(bounds, Comparison::NotEqual, *bounds.min);
}

Kind opposite(Kind kind) {
  switch (kind) {
    case Kind::And:
      return Kind::Or;
    case Kind::Or:
      return Kind::And;
    case Kind::In:
      return Kind::NotIn;
    case Kind::NotIn:
      return Kind::In;
    case Kind::IsNull:
      return Kind::IsNotNull;
    case Kind::IsNotNull:
      return Kind::IsNull;
    default:
      return kind;
  }
}

}  // namespace

Comparison mirrored(Comparison op) {
  switch (op) {
    case Comparison::Less:
      return Comparison::Greater;
    case Comparison::LessOrEqual:
      return Comparison::GreaterOrEqual;
    case Comparison::Greater:
      return Comparison::Less;
    case Comparison::GreaterOrEqual:
      return Comparison::LessOrEqual;
    default:
      return op;
  }
}

Predicate Predicate::all_of(std::vector<Predicate> children) {
  return combine(Kind::And, std::move(children));
}

Predicate Predicate::any_of(std::vector<Predicate> children) {
  return combine(Kind::Or, std::move(children));
}

Predicate Predicate::comparison(ColumnPath column, Comparison op, Value value) {
  return {
      .kind = Kind::Compare, .column = std::move(column), .op = op, .values = {std::move(value)}};
}

Predicate Predicate::one_of(ColumnPath column, std::vector<Value> values) {
  std::ranges::sort(values, is_less);
  return {.kind = Kind::In, .column = std::move(column), .values = std::move(values)};
}

Predicate Predicate::is_null(ColumnPath column) {
  return {.kind = Kind::IsNull, .column = std::move(column)};
}

Predicate Predicate::negated() const {
  Predicate result{.kind = opposite(kind), .column = column, .op = opposite(op), .values = values};
  for (const Predicate& child : children) result.children.push_back(child.negated());
  return result;
}

Predicate Predicate::not_true() const {
  if (kind == Kind::Compare || kind == Kind::In || kind == Kind::NotIn)
    return any_of({negated(), is_null(column)});
  Predicate result{.kind = opposite(kind), .column = column};
  for (const Predicate& child : children) result.children.push_back(child.not_true());
  return result;
}

bool Predicate::is_exact() const {
  return kind != Kind::Opaque && std::ranges::all_of(children, &Predicate::is_exact);
}

std::vector<ColumnPath> Predicate::columns() const {
  if (!column.empty()) return {column};
  std::vector<ColumnPath> result;
  for (const Predicate& child : children) {
    for (ColumnPath& path : child.columns()) {
      if (std::ranges::find(result, path) == result.end()) result.push_back(std::move(path));
    }
  }
  return result;
}

Bounds Bounds::exactly(const std::optional<Value>& value) {
  return {value, value, !value.has_value(), value.has_value(), false};
}

bool may_match(const Predicate& predicate, const BoundsLookup& bounds) {
  const auto may = [&](const Predicate& child) { return may_match(child, bounds); };
  switch (predicate.kind) {
    case Kind::Opaque:
      return true;
    case Kind::And:
      return std::ranges::all_of(predicate.children, may);
    case Kind::Or:
      return std::ranges::any_of(predicate.children, may);
    default:
      return leaf_may_match(predicate.kind, predicate.op, predicate.values,
                            bounds(predicate.column));
  }
}

bool must_match(const Predicate& predicate, const BoundsLookup& bounds) {
  const auto must = [&](const Predicate& child) { return must_match(child, bounds); };
  switch (predicate.kind) {
    case Kind::Opaque:
      return false;
    case Kind::And:
      return std::ranges::all_of(predicate.children, must);
    case Kind::Or:
      return std::ranges::any_of(predicate.children, must);
    default: {
      const Bounds& known = bounds(predicate.column);
      if (known.may_have_nulls && predicate.kind != Kind::IsNull) return false;
      return !leaf_may_match(opposite(predicate.kind), opposite(predicate.op), predicate.values,
                             known);
    }
  }
}

}  // namespace deltaic
