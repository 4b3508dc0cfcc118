#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/json.h"
#include "base/stack.h"
#include "base/text.h"
#include "engine/parser.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

constexpr auto kTypeAliases = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"bool", "boolean"},
    {"tinyint", "byte"},
    {"smallint", "short"},
    {"int", "integer"},
    {"bigint", "long"},
    {"real", "float"},
    {"text", "string"},
    {"varchar", "string"},
    {"char", "string"},
    {"character", "string"},
    {"bytea", "binary"},
    {"dec", "decimal"},
    {"numeric", "decimal"},
    {"timestamp_ltz", "timestamp"},
    {"timestamptz", "timestamp"},
});

constexpr auto kNumberSuffixes = std::to_array<std::pair<std::string_view, TypeId>>({
    {"BD", TypeId::Decimal},
    {"L", TypeId::Long},
    {"S", TypeId::Short},
    {"Y", TypeId::Byte},
    {"D", TypeId::Double},
    {"F", TypeId::Float},
});

constexpr std::array<std::string_view, 9> kIntervalUnits = {
    "year", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond"};

/// The narrowest decimal with the digits of `text`.
std::optional<Literal> decimal_literal(std::string_view text) {
  const size_t point = text.find('.');
  const int scale = point == std::string_view::npos ? 0 : static_cast<int>(text.size() - point - 1);
  const auto value = scale <= kMaxDecimalDigits ? parse_decimal(text, scale) : std::nullopt;
  if (!value) return std::nullopt;
  return Literal{decimal_type(std::max(digits_of(*value), scale), scale), *value};
}

std::optional<Literal> typed_literal(std::string_view text, const DataType& type) {
  if (type.id == TypeId::Decimal) return decimal_literal(text);
  auto value = parse_value(text, type);
  if (!value) return std::nullopt;
  return Literal{type, std::move(value)};
}

std::optional<Literal> number_literal(std::string_view text, Dialect dialect) {
  for (const auto& [suffix, id] : kNumberSuffixes) {
    if (text.ends_with(suffix))
      return typed_literal(text.substr(0, text.size() - suffix.size()), {id});
  }
  if (text.find('E') != std::string_view::npos) return typed_literal(text, {TypeId::Double});
  std::optional<Literal> literal;
  if (text.find('.') == std::string_view::npos) {
    if (dialect == Dialect::Spark) literal = typed_literal(text, {TypeId::Integer});
    if (!literal) literal = typed_literal(text, {TypeId::Long});
  }
  return literal ? literal : decimal_literal(text);
}

std::optional<Literal> hex_literal(std::string text) {
  if (text.size() % 2 != 0) text.insert(0, 1, '0');
  std::string escaped;
  for (size_t i = 0; i < text.size(); i += 2) escaped += '%' + text.substr(i, 2);
  std::string bytes = percent_decode(escaped);
  if (bytes.size() * 2 != text.size()) return std::nullopt;
  return Literal{{TypeId::Binary}, std::move(bytes)};
}

}  // namespace

std::optional<Literal> Parser::literal() {
  if (tokens_.accept("NULL")) return Literal();
  if (tokens_.accept("TRUE")) return Literal{{TypeId::Boolean}, Int128{1}};
  if (tokens_.accept("FALSE")) return Literal{{TypeId::Boolean}, Int128{0}};
  if (tokens_.at_any({"?", ":"})) return parameter();
  if (tokens_.peek().kind == Token::Kind::Number) return number(false);
  if (tokens_.peek(1).kind == Token::Kind::Number && tokens_.accept("-")) return number(true);
  if (tokens_.peek().kind == Token::Kind::String) {
    std::string text;
    while (tokens_.peek().kind == Token::Kind::String) text += tokens_.take().text;
    return Literal{{TypeId::String}, std::move(text)};
  }
  if (tokens_.peek(1).kind != Token::Kind::String ||
      !tokens_.at_any({"X", "DATE", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ"})) {
    return std::nullopt;
  }
  const DataType target = tokens_.accept("X") ? DataType{TypeId::Binary} : type();
  const std::string& text = tokens_.peek().text;
  auto value = target.id == TypeId::Binary ? hex_literal(text) : typed_literal(trim(text), target);
  if (!value) tokens_.expected("a valid " + to_string(target));
  tokens_.take();
  return value;
}

Literal Parser::required_literal(std::string_view what) {
  auto value = literal();
  if (!value || !value->value) tokens_.expected(what);
  return *std::move(value);
}

Literal Parser::number(bool negative) {
  auto value = number_literal((negative ? "-" : "") + to_upper(tokens_.peek().text), dialect_);
  if (!value) tokens_.expected("a number that its type can hold");
  tokens_.take();
  return *std::move(value);
}

Literal Parser::parameter() {
  const Token& marker = tokens_.take();
  if (marker.text == "?") {
    if (arguments_used_ == arguments_.positional.size())
      fail_at(marker.line, marker.position, "No parameter is left for this '?'");
    return arguments_.positional[arguments_used_++];
  }
  const std::string key = name();
  const auto value = arguments_.named.find(key);
  if (value == arguments_.named.end())
    fail_at(marker.line, marker.position, fmt::format("No parameter '{}' was given", key));
  return value->second;
}

Expr Parser::interval() {
  std::string text;
  const auto add_unit = [&](std::string_view word) {
    std::string unit = to_lower(word);
    if (unit.ends_with('s')) unit.pop_back();
    if (std::ranges::find(kIntervalUnits, unit) == kIntervalUnits.end()) return false;
    text += unit + ' ';
    return true;
  };
  for (bool more = true; more; more = tokens_.peek().kind == Token::Kind::Number) {
    if (tokens_.accept("-")) text += '-';
    const std::string amounts(trim(tokens_.take().text));
    bool needs_unit = false;
    for (const std::string_view word : split(amounts, ' ')) {
      if (needs_unit ? !add_unit(word) : !parse_number<double>(word))
        tokens_.expected("an interval such as 3 DAYS before this");
      if (!needs_unit) (text += word) += ' ';
      needs_unit = !needs_unit;
    }
    if (!needs_unit) continue;
    if (!add_unit(tokens_.peek().text)) tokens_.expected("a unit of time");
    tokens_.take();
  }
  const bool has_time = text.find("hour") != std::string::npos ||
                        text.find("minute") != std::string::npos ||
                        text.find("second") != std::string::npos;
  return Expr::call(has_time ? "interval of time" : "interval of days",
                    {Expr::constant({{TypeId::String}, text})});
}

DataType without_lengths(DataType type) {
  if (type.id == TypeId::String) return {TypeId::String};
  for (Field& child : type.children) child.type = without_lengths(std::move(child.type));
  return type;
}

DataType Parser::declared_type() {
  if (is_stack_low()) return on_fresh_stack([&] { return declared_type(); });
  const Nesting nesting(*this);
  if (tokens_.at_any({"ARRAY", "MAP", "STRUCT"})) {
    const std::string kind = to_lower(tokens_.take().text);
    tokens_.expect("<");
    Schema fields = list_of([&] {
      Field field{kind == "struct" ? name() : ""};
      tokens_.accept(":");
      field.type = declared_type();
      field.nullable = !tokens_.accept("NOT NULL");
      if (tokens_.accept("COMMENT"))
        field.metadata[kCommentKey] = to_json_string(tokens_.take().text);
      return field;
    });
    if (kind != "struct" && fields.size() != (kind == "map" ? 2 : 1))
      tokens_.expected("ARRAY<type> or MAP<type, type>");
    tokens_.expect(">");
    if (kind == "struct") return struct_type(std::move(fields));
    return kind == "map" ? map_type(fields[0].type, fields[1].type) : array_type(fields[0].type);
  }
  const bool is_padded = tokens_.at_any({"CHAR", "CHARACTER"});
  std::string spelling = to_lower(tokens_.peek().text);
  for (const auto& [alias, proper] : kTypeAliases) {
    if (spelling == alias) spelling = proper;
  }
  auto result = tokens_.peek().kind == Token::Kind::Word ? primitive_type(spelling) : std::nullopt;
  if (!result) tokens_.expected("a type");
  tokens_.take();
  if (result->id == TypeId::Double) tokens_.accept("PRECISION");
  if ((result->id == TypeId::Decimal || result->id == TypeId::String) && tokens_.accept("(")) {
    const auto sizes = list_of([&] {
      const auto size = parse_number<int>(tokens_.peek().text);
      if (!size) tokens_.expected("a size");
      tokens_.take();
      return *size;
    });
    tokens_.expect(")");
    if (result->id == TypeId::Decimal)
      return decimal_type(sizes[0], sizes.size() > 1 ? sizes[1] : 0);
    return {TypeId::String, sizes[0], is_padded ? 1 : 0};
  }
  return *result;
}

}  // namespace deltaic
