#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "engine/duckdb_sql.h"
#include "engine/rules.h"
#include "protocol/schema.h"

namespace deltaic {

using fmt::format;

Translated subscript(const RuleInput& input) {
  const Operand& whole = input.operands[0];
  const std::string& key = input.operands[1].sql;
  const Schema& children = whole.type.children;
  if (whole.type.id == TypeId::Map)
    return typed(format("map_extract_value({}, {})", whole.sql, key), children[1].type);
  if (whole.type.id == TypeId::Struct &&
      input.operands[1].expr->literal.type.id == TypeId::String) {
    const Field& field = children[require_field(
        children, std::get<std::string>(input.operands[1].expr->literal.value.value_or("")))];
    return typed(format("({}).{}", whole.sql, quote_name(field.name)), field.type);
  }
  if (whole.type.id != TypeId::Array) refuse(input);
  if (input.dialect != Dialect::Spark)
    return typed(format("list_extract({}, {})", whole.sql, key), children[0].type);
  const bool from_zero = input.call.name == "[]" || input.call.name == "get";
  const bool is_lenient = input.call.name == "get" || input.call.name == "try_element_at";
  const std::string outside = format(
      fmt::runtime(from_zero ? "{1} < 0 OR {1} >= len({0})" : "{1} = 0 OR abs({1}) > len({0})"),
      whole.sql, key);
  const std::string instead =
      is_lenient ? "NULL" : format("error('The index ' || {} || ' is outside the array')", key);
  return typed(format("(CASE WHEN {} THEN {} ELSE list_extract({}, {} + {}) END)", outside, instead,
                      whole.sql, key, from_zero ? 1 : 0),
               children[0].type);
}

Translated size(const RuleInput& input) {
  const Operand& operand = input.operands[0];
  const bool of_text = input.call.name.ends_with("length");
  const bool is_collection = operand.type.id == TypeId::Array || operand.type.id == TypeId::Map;
  const auto text = as_text(operand);
  if (of_text ? !text : !is_collection) refuse(input);
  std::string sql =
      format("{}({})", operand.type.id == TypeId::Map ? "cardinality" : "length", operand.sql);
  if (of_text)
    sql = format("{}({})", input.call.name == "octet_length" ? "strlen" : "length",
                 text.value_or(""));
  if (operand.type.id == TypeId::Binary) sql = format("octet_length({})", operand.sql);
  return cast_to(sql, {TypeId::Integer});
}

Translated concatenate(const RuleInput& input) {
  const auto all_are = [&](TypeId id) {
    return std::ranges::all_of(input.operands,
                               [&](const Operand& one) { return one.type.id == id; });
  };
  if (all_are(TypeId::Array)) return concatenate_arrays(input);
  const bool of_bytes = all_are(TypeId::Binary);
  std::vector<std::string> parts;
  for (const Operand& operand : input.operands) {
    const auto part = of_bytes ? operand.sql : as_text(operand);
    if (!part) refuse(input);
    parts.push_back(*part);
  }
  return typed(format("({})", join(parts, " || ")), {of_bytes ? TypeId::Binary : TypeId::String});
}

Translated text_function(const RuleInput& input) {
  const Operand& first = input.operands[0];
  const std::string& name = input.call.name;
  if (name == "reverse" && first.type.id == TypeId::Array)
    return {format("list_reverse({})", first.sql), first.duckdb_type};
  if (name == "hex" && is_integral(first.type.id))
    return {format("hex({})", as(first, {TypeId::Long})), "VARCHAR"};
  std::vector<std::string> args;
  for (const Operand& operand : input.operands) {
    const bool is_part = name == "concat_ws" && operand.type.id == TypeId::Array;
    const bool is_text =
        name == "concat_ws" || (args.empty() && (name != "hex" || !is_bytes(first.type.id)));
    std::optional<std::string> sql = is_text ? as_text(operand) : operand.sql;
    if (is_part)
      sql = format("CASE WHEN list_count({0}) > 0 THEN list_aggr({0}, 'string_agg', {1}) END",
                   operand.sql, first.sql);
    if (!sql || (first.type.id == TypeId::Binary && name != "hex")) refuse(input);
    args.push_back(*sql);
  }
  return {input.plain(args), "VARCHAR"};
}

}  // namespace deltaic
