#include "protocol/generated_bounds.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/calendar.h"
#include "base/json.h"
#include "base/text.h"

namespace deltaic {
namespace {

constexpr int64_t kMicrosPerHour = kMicrosPerDay / 24;
constexpr int64_t kWidestZoneMicros = 18 * kMicrosPerHour;

/// Year, month, day and hour, as far as they are known.
using DateParts = std::array<std::optional<int>, 4>;

/// In lower case, and in backquotes only if it could be taken for something else without them.
std::string normalized_name(std::string_view name) {
  const bool is_plain =
      !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, [](char c) {
        return is_letter(c) || is_digit(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80;
      });
  return is_plain ? to_lower(name) : '`' + to_lower(name) + '`';
}

/// In lower case and without blanks, except within strings and names.
std::string normalized(std::string_view sql) {
  std::string text;
  for (size_t at = 0; at < sql.size(); ++at) {
    const char c = sql[at];
    if (c != '\'' && c != '`') {
      if (c != ' ') text += to_lower({&c, 1});
      continue;
    }
    const size_t end = std::min(sql.find(c, at + 1), sql.size());
    const std::string_view inner = sql.substr(at + 1, end - at - 1);
    text += c == '`' ? normalized_name(inner) : enclose(inner, c);
    // A backquote within a name stays, so that its halves do not spell another name.
    if (c == '`' && sql.substr(end).starts_with("``")) text += "``";
    at = end;
  }
  return text;
}

/// Reads the first `count` parts of text that starts like 2024-01-31 12.
void read_parts(std::string_view text, size_t count, DateParts& parts) {
  for (size_t i = 0, at = 0; i < count && at < text.size(); at = (3 * i) + 5, ++i) {
    parts[i] = parse_number<int>(text.substr(at, i == 0 ? 4 : 2));
    if (i == 0 &&
        (text.starts_with('-') || text.starts_with('+') || (text.size() > 4 && is_digit(text[4]))))
      parts[0].reset();
  }
}

/// The first microsecond of the period, and the one after its last.
std::optional<std::pair<int64_t, int64_t>> period_of(const DateParts& parts) {
  const auto known = std::ranges::find(parts, std::optional<int>()) - parts.begin();
  const int year = parts[0].value_or(0);
  const int month = known > 1 ? parts[1].value_or(1) : 1;
  const auto first = make_date(year, month, known > 2 ? parts[2].value_or(1) : 1);
  if (!first || year < 1 || year > 9999) return std::nullopt;
  const int64_t start =
      (*first * kMicrosPerDay) + (known > 3 ? parts[3].value_or(0) * kMicrosPerHour : 0);
  if (known > 2) return std::pair(start, start + (known > 3 ? kMicrosPerHour : kMicrosPerDay));
  const auto next =
      known == 1 || month == 12 ? make_date(year + 1, 1, 1) : make_date(year, month + 1, 1);
  return std::pair(start, next.value_or(0) * kMicrosPerDay);
}

}  // namespace

GeneratedBounds::GeneratedBounds(const TableDefinition& table, size_t source)
    : table_(table), source_type_(table.schema[source].type.id) {
  const std::string name = normalized_name(table.schema[source].name);
  const bool is_time = source_type_ == TypeId::Date || is_timestamp(source_type_);
  for (const size_t partition : table.partition_columns) {
    const std::string sql =
        normalized(member_text(table.schema[partition].metadata, kGenerationKey).value_or(""));
    if (sql.empty()) continue;
    const auto link = [&](bool matches, Form form, int64_t amount = 0) {
      if (matches) links_.push_back({partition, form, amount});
    };
    const auto is = [&](const std::string& before, const std::string& after) {
      return is_time && equals_ignoring_case(sql, before + name + after);
    };
    const auto number_between = [&](const std::string& before, std::string_view after) {
      const bool matches = sql.starts_with(before) && sql.ends_with(after);
      return parse_number<int32_t>(
          matches ? sql.substr(before.size(), sql.size() - before.size() - after.size()) : "");
    };
    constexpr std::array kUnits = {"year", "month", "day", "hour"};
    constexpr std::array kFormats = {"yyyy", "yyyy-MM", "yyyy-MM-dd", "yyyy-MM-dd-HH"};
    for (int i = 0; i < 4; ++i) {
      const std::string unit = kUnits[i];
      link(is(unit + "(", ")"), static_cast<Form>(i));
      link(is("date_trunc('" + unit + "',", ")") || is("trunc(", ",'" + unit + "')"),
           Form::Truncated, i + 1);
      link(is_time && sql == "date_format(" + name + ",'" + kFormats[i] + "')", Form::Formatted,
           i + 1);
    }
    link(is("cast(", "asdate)") || is("date(", ")") || is("to_date(", ")"), Form::Truncated, 3);
    // A prefix that was cast to another type has lost its spelling.
    for (const char* start : {",0,", ",1,"}) {
      link(source_type_ == TypeId::String && table.schema[partition].type.id == TypeId::String &&
               number_between("substring(" + name + start, ")"),
           Form::Prefix);
    }
    const auto offset = sql == name ? 0 : number_between(name, "");
    const bool is_sum = sql == name || (offset && !is_digit(sql[name.size()]));
    link(is_sum && is_integral(source_type_) && is_integral(table.schema[partition].type.id),
         Form::Offset, offset.value_or(0));
  }
}

Bounds GeneratedBounds::implied(const AddFile& file) const {
  DateParts parts;
  for (const auto& [partition, form, amount] : links_) {
    const auto value = table_.partition_value(file, partition);
    if (!value) continue;
    const std::string text = format_value(*value, table_.schema[partition].type);
    if (form == Form::Prefix) return {text, text + '\xFF'};
    if (form == Form::Offset) return Bounds::exactly(std::get<Int128>(*value) - amount);
    if (form <= Form::Hour) {
      parts[static_cast<size_t>(form)] = parse_number<int>(text);
    } else {
      read_parts(text, amount, parts);
    }
  }
  const auto period = period_of(parts);
  if (!period) return {};
  const auto [start, end] = *period;
  if (source_type_ == TypeId::Date)
    return {Int128{floor_divide(start, kMicrosPerDay)},
            Int128{floor_divide(end - 1, kMicrosPerDay)}};
  const bool in_utc =
      file.tags && std::ranges::count(*file.tags, NullableMap::value_type(kTimeZoneTag, "UTC")) > 0;
  const int64_t margin = source_type_ == TypeId::Timestamp && !in_utc ? kWidestZoneMicros : 0;
  return {Int128{start - margin}, Int128{end - 1 + margin}};
}

void GeneratedBounds::narrow(const AddFile& file, Bounds& bounds) const {
  if (links_.empty()) return;
  Bounds known = implied(file);
  if (known.min && (!bounds.min || compare(*known.min, *bounds.min) > 0))
    bounds.min = std::move(known.min);
  if (known.max && (!bounds.max || compare(*known.max, *bounds.max) < 0))
    bounds.max = std::move(known.max);
}

}  // namespace deltaic
