#include "engine/typed_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "engine/duckdb_sql.h"
#include "engine/lowering.h"
#include "engine/rules.h"
#include "engine/tokens.h"
#include "protocol/schema.h"

namespace deltaic {

using fmt::format;

Translated typed(std::string sql, const DataType& type) { return {std::move(sql), type_sql(type)}; }

Translated cast_to(const std::string& sql, const DataType& type) {
  return typed(format("CAST({} AS {})", sql, type_sql(type)), type);
}

std::string as(const Operand& operand, const DataType& type) {
  return cast_to(operand.sql, type).sql;
}

std::string type_name(const Operand& operand) {
  return operand.type.id == TypeId::Variant ? to_lower(operand.duckdb_type)
                                            : to_string(operand.type);
}

[[noreturn]] void refuse(const RuleInput& input) {
  std::vector<std::string> types;
  std::ranges::transform(input.operands, std::back_inserter(types), type_name);
  const bool is_cast = input.call.kind == Expr::Kind::Cast;
  fail_at(input.call.line, input.call.position,
          is_cast ? format("A cast from {} to {} is not supported", types[0],
                           to_string(input.call.literal.type))
                  : format("'{}' is not supported on {}", input.call.name, join(types, " and ")));
}

bool is_aggregate(Rule rule) { return rule == sum_or_average; }

Rule rule_for(const Expr& expr) {
  if (expr.kind == Expr::Kind::Cast) return cast;
  if (expr.kind == Expr::Kind::Subquery && expr.name == "in") return in_subquery;
  const size_t count = expr.args.size();
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, expr.name) != names.end();
  };
  if (count == 2 && is({"+", "-", "*", "/", "%", "div"})) return arithmetic;
  if ((count == 1 || count == 2) && is({"round"})) return rounding;
  if (count >= 1 && is({"coalesce", "ifnull", "nvl", "nvl2", "if", "greatest", "least", "array",
                        "make_array", "case when", "case of"}))
    return choice;
  if (count >= 1 && is({"lpad", "rpad", "substring", "substr", "left", "right", "upper", "lower",
                        "replace", "reverse", "hex", "concat_ws"}))
    return text_function;
  if (count == 2 && is({"[]", "element_at", "try_element_at", "get"})) return subscript;
  if (count == 1 && is({"size", "cardinality", "array_size", "length", "octet_length",
                        "char_length", "character_length"}))
    return size;
  if (count == 1 && is({"floor", "ceil", "ceiling"})) return floor_or_ceiling;
  if (count == 1 && is({"sum", "avg", "mean"})) return sum_or_average;
  if (count >= 1 && is({"||", "concat"})) return concatenate;
  if ((count == 1 && is({"to_json", "is_variant_null"})) ||
      ((count == 2 || count == 3) && is({"variant_get", "try_variant_get"})))
    return variant_function;
  if (count == 2 && is({"nullif"})) return null_if;
  if (count >= 2 && count % 2 == 0 && is({"map"})) return make_map;
  const bool compares = comparison_named(expr.name) || (count == 2 && is({"<=>", "equal_null"})) ||
                        (count >= 2 && is({"in"})) || (count == 3 && is({"between"}));
  return compares ? comparison : nullptr;
}

}  // namespace deltaic
