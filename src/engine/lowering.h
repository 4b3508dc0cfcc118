#pragma once

#include "engine/syntax.h"
#include "protocol/predicate.h"

namespace deltaic {

/// A condition as a predicate on `schema`. Parts that need the SQL engine become opaque.
Predicate lower(const Expr& condition, const Schema& schema);

/// The value of `type` that compares with a column of it as the literal does, if there is one.
std::optional<Value> comparable_value(const Literal& literal, const DataType& type);

std::optional<Comparison> comparison_named(std::string_view symbol);

}  // namespace deltaic
