#include <fmt/format.h>

#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "engine/duckdb_sql.h"
#include "engine/rules.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

using fmt::format;

constexpr auto kItem = "deltaic_item";

std::string plain_cast(const std::string& sql, const DataType& target, bool lenient) {
  return format("{}({} AS {})", lenient ? "TRY_CAST" : "CAST", sql, type_sql(target));
}

/// DuckDB would round '1.5' to an integer, where both dialects refuse it.
std::string whole_number_text(const std::string& sql, bool lenient) {
  return format(
      "(CASE WHEN NOT regexp_full_match({0}, '\\s*[+-]?\\d+\\s*') THEN {1} ELSE {0} END)", sql,
      lenient ? "NULL" : format("error('The text ''' || {} || ''' is not a whole number')", sql));
}

/// Text that DuckDB would cast differently is brought to a form that it reads the same, or refused.
std::string strict_text(const std::string& sql, const DataType& target, bool lenient) {
  if (is_integral(target.id)) return whole_number_text(sql, lenient);
  std::string text = format("trim({})", sql);
  const bool is_time = target.id == TypeId::Date || is_timestamp(target.id);
  if (!is_time && !is_numeric(target.id)) return text;
  if (is_time)
    text = format(
        R"(regexp_replace(regexp_replace({}, '^(\d{{4}})$', '\1-01'), '^(\d{{4}}-\d\d?)$', '\1-01'))",
        text);
  return format(
      "(CASE WHEN {} THEN {} ELSE {} END)",
      is_time ? format(R"(NOT regexp_matches({}, '^\d{{4,}}-'))", text)
              : format("contains({}, '_')", text),
      lenient ? "NULL"
              : format("error('The text ''' || {} || ''' is not a {}')", sql, to_string(target)),
      text);
}

/// `list_transform` of `list`, where `body` refers to each element as `kItem`.
std::string each(const std::string& list, const std::string& body) {
  return format("list_transform({}, lambda {}: {})", list, kItem, body);
}

/// Casts part by part, unless DuckDB's own cast is the same. It would round numbers, print them in
/// its own way, and pair the fields of structs by name, where Spark goes by position.
std::optional<std::string> cast_nested(const Operand& operand, const DataType& target,
                                       bool lenient) {
  const Schema& from = operand.type.children;
  if (operand.type.id != target.id || from.size() != target.children.size()) return std::nullopt;
  bool is_plain = true;
  std::vector<std::string> parts;
  for (size_t i = 0; i < from.size(); ++i) {
    const Field& to = target.children[i];
    const std::string part =
        target.id == TypeId::Array ? kItem : format("struct_extract_at({}, {})", kItem, i + 1);
    const auto sql =
        from[i].type == to.type ? part : cast_sql({part, from[i].type}, to.type, lenient);
    if (!sql) return std::nullopt;
    is_plain = is_plain && from[i].name == to.name &&
               (sql == part || sql == plain_cast(part, to.type, lenient));
    parts.push_back(target.id == TypeId::Array ? *sql
                                               : format("{} := {}", quote_name(to.name), *sql));
  }
  if (is_plain) return plain_cast(operand.sql, target, lenient);
  if (target.id == TypeId::Array) return each(operand.sql, parts[0]);
  const std::string fields = format("struct_pack({})", join(parts));
  if (target.id == TypeId::Map)
    return format("map_from_entries({})", each(format("map_entries({})", operand.sql), fields));
  // As a list's element, the operand is written and evaluated once.
  return each(format("[{}]", operand.sql),
              format("CASE WHEN {} IS NOT NULL THEN {} END", kItem, fields)) +
         "[1]";
}

}  // namespace

std::optional<std::string> as_text(const Operand& operand) {
  const TypeId id = operand.type.id;
  if (is_floating(id)) return format("deltaic_real_text({})", operand.sql);
  if (id == TypeId::Timestamp)
    return format("CAST({} AS VARCHAR)", as(operand, {TypeId::TimestampNtz}));
  if (id == TypeId::Binary) return format("decode({})", operand.sql);
  if (id >= TypeId::Variant) return std::nullopt;
  if (id == TypeId::String) return operand.sql;
  // With no whole digit, DuckDB would leave the 0 out.
  if (id == TypeId::Decimal && operand.type.scale == operand.type.precision &&
      operand.type.scale < kMaxDecimalDigits)
    return format("CAST({} AS VARCHAR)",
                  as(operand, decimal_type(kMaxDecimalDigits, operand.type.scale)));
  return as(operand, {TypeId::String});
}

std::optional<std::string> cast_sql(const Operand& operand, const DataType& target, bool lenient) {
  const TypeId from = operand.type.id;
  std::string sql = operand.sql;
  if (target.id == TypeId::String) return as_text(operand);

  if (from == TypeId::Timestamp && is_numeric(target.id)) {
    sql = format(fmt::runtime(is_integral(target.id) ? "floor(epoch({}))" : "epoch({})"), sql);
  } else if (is_numeric(from) && target.id == TypeId::Timestamp) {
    sql = format("to_timestamp({})", sql);
  } else if (is_integral(target.id) && (is_floating(from) || from == TypeId::Decimal)) {
    sql = format("trunc({})", sql);
  } else if (is_floating(from) && target.id == TypeId::Decimal) {
    sql = format("deltaic_real_text({})", sql);
  } else if (target.id == TypeId::Binary && from == TypeId::String) {
    sql = format("encode({})", sql);
  } else if (from == TypeId::String && !is_scalar(target.id)) {
    return std::nullopt;
  } else if (from == TypeId::String) {
    sql = strict_text(sql, target, lenient);
  } else if (from > TypeId::Variant) {
    return cast_nested(operand, target, lenient);
  }
  return plain_cast(sql, target, lenient);
}

Translated cast(const RuleInput& input) {
  if (is_variant(input.operands[0].type))
    return variant_part(input, "'$'", input.call.literal.type, input.call.name == "try_cast");
  const auto sql =
      cast_sql(input.operands[0], input.call.literal.type, input.call.name == "try_cast");
  if (!sql) refuse(input);
  return typed(*sql, input.call.literal.type);
}

}  // namespace deltaic
