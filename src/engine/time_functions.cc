#include "engine/time_functions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "base/text.h"
#include "engine/tokens.h"

namespace deltaic {
namespace {

using fmt::format;
using Pair = std::pair<std::string_view, std::string_view>;

constexpr auto kStandardPattern = "yyyy-MM-dd HH:mm:ss";

/// Java's pattern letters, with strftime's.
constexpr auto kFields = std::to_array<Pair>({
    {"yyyy", "%Y"}, {"y", "%Y"},      {"MM", "%m"},  {"M", "%-m"}, {"MMM", "%b"}, {"MMMM", "%B"},
    {"dd", "%d"},   {"d", "%-d"},     {"DDD", "%j"}, {"D", "%-j"}, {"HH", "%H"},  {"H", "%-H"},
    {"hh", "%I"},   {"h", "%-I"},     {"mm", "%M"},  {"m", "%-M"}, {"ss", "%S"},  {"s", "%-S"},
    {"SSS", "%g"},  {"SSSSSS", "%f"}, {"a", "%p"},
});

/// These print the same in UTC, but would be read differently.
constexpr auto kPrintedFields = std::to_array<Pair>({
    {"yy", "%y"},
    {"E", "%a"},
    {"EE", "%a"},
    {"EEE", "%a"},
    {"EEEE", "%A"},
    {"X", "Z"},
    {"XX", "Z"},
    {"XXX", "Z"},
    {"Z", "+0000"},
    {"z", "UTC"},
});

constexpr auto kUnits = std::to_array<Pair>({
    {"year", "year"},
    {"yyyy", "year"},
    {"yy", "year"},
    {"quarter", "quarter"},
    {"month", "month"},
    {"mm", "month"},
    {"mon", "month"},
    {"week", "week"},
    {"day", "day"},
    {"dd", "day"},
    {"hour", "hour"},
    {"minute", "minute"},
    {"second", "second"},
    {"millisecond", "millisecond"},
    {"microsecond", "microsecond"},
});

std::string_view look_up(std::span<const Pair> table, std::string_view key) {
  const auto found = std::ranges::find(table, key, &Pair::first);
  return found == table.end() ? "" : found->second;
}

std::string constant_text(const Expr& call, size_t index) {
  const Literal& literal = call.args[index].literal;
  if (literal.type.id != TypeId::String || !literal.value)
    fail_at(call.line, call.position,
            format("The pattern or unit of '{}' must be a constant", call.name));
  return std::get<std::string>(*literal.value);
}

/// The call's second argument as a quoted pattern of strftime.
std::string pattern_of(const Expr& call, bool prints) {
  const std::string java = call.args.size() > 1 ? constant_text(call, 1) : kStandardPattern;
  std::string pattern;
  bool quoted = false;
  for (size_t at = 0; at < java.size(); ++at) {
    const char c = java[at];
    if (c == '\'' && java[at + 1] == c) {
      pattern += java[++at];
    } else if (c == '\'') {
      quoted = !quoted;
    } else if (c != '\0' && (quoted || (!is_letter(c) && c != '['))) {
      pattern.append(c == '%' ? 2 : 1, c);
    } else {
      const std::string field = java.substr(at, java.find_first_not_of(c, at) - at);
      std::string_view translated = look_up(kFields, field);
      if (translated.empty())
        translated = prints ? look_up(kPrintedFields, field) : (c == 'X' || c == 'Z' ? "%z" : "");
      if (translated.empty())
        fail_at(call.line, call.position, format("'{}' is not supported in a date pattern", field));
      pattern += translated;
      at += field.size() - 1;
    }
  }
  return enclose(pattern, '\'');
}

std::string_view unit_of(const Expr& call, size_t index) {
  const std::string_view unit = look_up(kUnits, to_lower(constant_text(call, index)));
  if (unit.empty())
    fail_at(call.line, call.position,
            format("'{}' is not a unit of time", constant_text(call, index)));
  return unit;
}

}  // namespace

std::optional<std::string> print_time_function(const Expr& call,
                                               const std::vector<std::string>& args) {
  const auto is = [&](std::string_view name, size_t count) {
    return call.name == name && args.size() == count;
  };
  const auto in_utc = [&](size_t i) {
    return format("CAST(CAST({} AS TIMESTAMPTZ) AS TIMESTAMP)", args[i]);
  };
  // Spark takes 1970 for no year, and DuckDB 1900, so a pattern must have one.
  const auto parsed = [&](std::string_view function) {
    const std::string pattern = pattern_of(call, false);
    if (pattern.find("%Y") == std::string::npos)
      fail_at(call.line, call.position, "The pattern needs a year");
    return format("CAST({}({}, {}) AS TIMESTAMPTZ)", function, args[0], pattern);
  };
  if (is("date_format", 2)) return format("strftime({}, {})", in_utc(0), pattern_of(call, true));
  if (is("from_unixtime", 1) || is("from_unixtime", 2))
    return format("strftime(make_timestamp(CAST({} AS BIGINT) * 1000000), {})", args[0],
                  pattern_of(call, true));
  if (is("to_timestamp", 2)) return parsed("strptime");
  if (is("try_to_timestamp", 2)) return parsed("try_strptime");
  if (is("to_date", 2)) return format("CAST({} AS DATE)", parsed("strptime"));
  if (is("unix_timestamp", 2))
    return format("CAST(floor(epoch({})) AS BIGINT)", parsed("strptime"));
  if (is("date_trunc", 2))
    return format("CAST(date_trunc('{}', {}) AS TIMESTAMPTZ)", unit_of(call, 0), in_utc(1));
  if (is("trunc", 2)) {
    const std::string_view unit = unit_of(call, 1);
    const bool is_of_dates =
        unit == "year" || unit == "quarter" || unit == "month" || unit == "week";
    return format(
        "CAST({} AS DATE)",
        is_of_dates ? format("date_trunc('{}', CAST({} AS DATE))", unit, args[0]) : "NULL");
  }
  if (is("timestampadd", 3))
    return format("(CAST({} AS TIMESTAMPTZ) + CAST({} AS BIGINT) * INTERVAL 1 {})", args[2],
                  args[1], unit_of(call, 0));
  if (is("timestampdiff", 3))
    return format("date_sub('{}', {}, {})", unit_of(call, 0), in_utc(1), in_utc(2));
  return std::nullopt;
}

}  // namespace deltaic
