#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "engine/char_comparisons.h"
#include "engine/common_type.h"
#include "engine/duckdb_sql.h"
#include "engine/lowering.h"
#include "engine/rules.h"
#include "engine/tokens.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

using fmt::format;
using Places = std::vector<size_t>;

std::vector<std::string> sql_of(const RuleInput& input) {
  std::vector<std::string> args;
  for (const Operand& operand : input.operands) args.push_back(operand.sql);
  return args;
}

Places places_where(const RuleInput& input, const std::function<bool(size_t)>& test) {
  Places places;
  for (size_t i = 0; i < input.operands.size(); ++i) {
    if (test(i)) places.push_back(i);
  }
  return places;
}

/// Converts the arguments at `places` to their common type, and returns DuckDB's name for it.
std::string unify(const RuleInput& input, const Places& places, Mixing mixing,
                  std::vector<std::string>& args) {
  CommonType common(mixing);
  for (const size_t i : places) {
    if (!common.add(input.operands[i])) refuse(input);
  }
  for (const size_t i : places) args[i] = common.convert(input.operands[i]);
  return common.duckdb_type();
}

/// The arguments, with those that are compared converted where DuckDB would do it otherwise. A
/// comparison with a literal must also mean what it does when the scanner evaluates it.
std::vector<std::string> comparable_sql(const RuleInput& input) {
  const Places sides = places_where(input, [&](size_t i) { return is_compared(input.call, i); });
  const auto has = [&](auto test) {
    return std::ranges::any_of(sides, [&](size_t i) { return test(input.operands[i].type.id); });
  };
  std::vector<std::string> args = sql_of(input);
  if (has([](TypeId id) { return id > TypeId::Variant; })) {
    unify(input, sides, Mixing::Comparison, args);
    return args;
  }
  const bool is_real = has(is_floating);
  const bool is_whole = has(is_integral) && !has([](TypeId id) { return id == TypeId::Decimal; });
  for (const size_t i : sides) {
    const Operand& side = input.operands[i];
    if (is_real) {
      const auto value = side.expr->kind == Expr::Kind::Literal
                             ? comparable_value(side.expr->literal, {TypeId::Double})
                             : std::nullopt;
      args[i] = value ? literal_sql({{TypeId::Double}, value}) : as(side, {TypeId::Double});
    } else if (is_whole && side.type.id == TypeId::String) {
      args[i] = cast_sql(side, {TypeId::Long}, false).value_or(side.sql);
    }
  }
  return args;
}

/// Whether an argument is one of the values that are chosen from, and no condition.
bool is_result(const Expr& call, size_t index) {
  if (call.name == "if" || call.name == "nvl2") return index > 0;
  if (call.name == "case of") return !is_compared(call, index);
  return call.name != "case when" || index % 2 == 1 || index + 1 == call.args.size();
}

}  // namespace

Translated comparison(const RuleInput& input) {
  return typed(input.plain(comparable_sql(input)), {TypeId::Boolean});
}

Translated in_subquery(const RuleInput& input) {
  const Operand& query = input.operands.back();
  const size_t width = input.operands.size() - 1;
  if (width > 1 && query.type.children.size() != width)
    fail_at(input.call.line, input.call.position,
            format("IN compares {} values with a query of {} columns", width,
                   query.type.children.size()));
  std::vector<std::string> values;
  std::vector<std::string> names;
  std::vector<std::string> columns;
  for (size_t i = 0; i < width; ++i) {
    Operand column = query;
    column.sql = names.emplace_back(format("deltaic_value{}", i));
    if (width > 1) {
      column.type = query.type.children[i].type;
      column.duckdb_type = column.type.id == TypeId::Variant ? "" : type_sql(column.type);
    }
    const auto sides =
        comparable_sql({input.call, input.dialect, std::array{input.operands[i], column}});
    values.push_back(sides[0]);
    columns.push_back(sides[1]);
  }
  const std::string rows = columns == names ? query.sql
                                            : format("(SELECT {} FROM {} AS deltaic_row({}))",
                                                     join(columns), query.sql, join(names));
  return typed(format("(({}) IN {})", join(values), rows), {TypeId::Boolean});
}

Translated null_if(const RuleInput& input) {
  const std::vector<std::string> sides = comparable_sql(input);
  const Operand& value = input.operands[0];
  return {format("(CASE WHEN {} = {} THEN NULL ELSE {} END)", sides[0], sides[1], value.sql),
          value.duckdb_type};
}

Translated choice(const RuleInput& input) {
  std::vector<std::string> args =
      input.call.name == "case of" ? comparable_sql(input) : sql_of(input);
  const std::string type =
      unify(input, places_where(input, [&](size_t i) { return is_result(input.call, i); }),
            Mixing::Choice, args);
  return {input.plain(args), type + (input.call.name.ends_with("array") ? "[]" : "")};
}

Translated make_map(const RuleInput& input) {
  std::vector<std::string> args = sql_of(input);
  std::vector<std::string> types;
  for (const size_t side : {0U, 1U})
    types.push_back(unify(input, places_where(input, [&](size_t i) { return i % 2 == side; }),
                          Mixing::Choice, args));
  return {input.plain(args), format("MAP({})", join(types))};
}

Translated concatenate_arrays(const RuleInput& input) {
  std::vector<std::string> args = sql_of(input);
  const std::string type =
      unify(input, places_where(input, [](size_t) { return true; }), Mixing::Choice, args);
  return {format("({})", join(args, " || ")), type};
}

}  // namespace deltaic
