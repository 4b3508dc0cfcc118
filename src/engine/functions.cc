#include "engine/functions.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/text.h"
#include "engine/tokens.h"

namespace deltaic {
namespace {

constexpr int kAny = Function::kAny;

/// An empty pattern means that DuckDB has the same function under the first name.
constexpr auto kFunctions = std::to_array<Function>({
    // Operators.
    {"=", 2, "($0 = $1)"},
    {"!=", 2, "($0 != $1)"},
    {"<", 2, "($0 < $1)"},
    {"<=", 2, "($0 <= $1)"},
    {">", 2, "($0 > $1)"},
    {">=", 2, "($0 >= $1)"},
    {"<=>,equal_null", 2, "($0 IS NOT DISTINCT FROM $1)"},
    {"between", 3, "($0 BETWEEN $1 AND $2)"},
    {"not", 1, "(NOT $0)"},
    {"negative", 1, "(- $0)"},
    {"~", 1, "(~ $0)"},
    {"&", 2, "($0 & $1)"},
    {"|", 2, "($0 | $1)"},
    {"^", 2, "xor($0, $1)"},
    {"isnull", 1, "($0 IS NULL)"},
    {"isnotnull", 1, "($0 IS NOT NULL)"},
    {"is true", 1, "($0 IS TRUE)"},
    {"is false", 1, "($0 IS FALSE)"},
    {".", 2, "struct_extract($0, $1)"},
    {"like", 2, "($0 LIKE $1 ESCAPE '\\')"},
    {"like", 3, "($0 LIKE $1 ESCAPE $2)"},
    {"ilike", 2, "($0 ILIKE $1 ESCAPE '\\')"},
    {"ilike", 3, "($0 ILIKE $1 ESCAPE $2)"},
    {"rlike,regexp_like", 2, "regexp_matches($0, $1)"},
    {"interval of days,interval of time", 1, "CAST($0 AS INTERVAL)"},
    {"rollup", kAny},
    {"cube", kAny},
    {"grouping sets", kAny},
    {"grouping set", kAny, "($*)"},
    {"grouping", 1, "CAST(grouping($0) AS TINYINT)"},

    // Conditions.
    {"coalesce", kAny},
    {"ifnull,nvl", 2, "coalesce($0, $1)"},
    {"greatest", kAny},
    {"least", kAny},
    {"if", 3, "(CASE WHEN $0 THEN $1 ELSE $2 END)"},
    {"nvl2", 3, "(CASE WHEN $0 IS NOT NULL THEN $1 ELSE $2 END)"},
    {"isnan", 1, "coalesce(isnan($0), false)"},

    // Numbers.
    {"abs", 1},
    {"e", 0, "exp(1)"},
    {"log", 2, "(CASE WHEN $0 > 0 AND $1 > 0 THEN ln($1) / ln($0) END)"},
    {"asin", 1, "(CASE WHEN abs($0) > 1 THEN CAST('NaN' AS DOUBLE) ELSE asin($0) END)"},
    {"acos", 1, "(CASE WHEN abs($0) > 1 THEN CAST('NaN' AS DOUBLE) ELSE acos($0) END)"},
    {"nanvl", 2, "(CASE WHEN isnan($0) THEN $1 ELSE $0 END)"},
    {"exp", 1},
    {"cbrt", 1},
    {"pi", 0},
    {"pow,power", 2},
    {"sin", 1},
    {"cos", 1},
    {"tan", 1},
    {"atan", 1},
    {"atan2", 2},
    {"degrees", 1},
    {"radians", 1},
    {"sqrt", 1, "(CASE WHEN $0 < 0 THEN CAST('NaN' AS DOUBLE) ELSE sqrt($0) END)"},
    {"ln,log", 1, "(CASE WHEN $0 > 0 THEN ln($0) END)"},
    {"log10", 1, "(CASE WHEN $0 > 0 THEN log10($0) END)"},
    {"log2", 1, "(CASE WHEN $0 > 0 THEN log2($0) END)"},
    {"sign,signum", 1, "CAST(sign($0) AS DOUBLE)"},
    {"rand,random", 0, "random()"},

    // Text.
    {"lower,lcase", 1},
    {"upper,ucase", 1},
    {"reverse", 1},
    {"md5", 1},
    {"sha1", 1},
    {"contains", 2},
    {"trim,btrim", 1, "trim($0, ' ')"},
    {"ltrim", 1, "ltrim($0, ' ')"},
    {"rtrim", 1, "rtrim($0, ' ')"},
    {"btrim", 2, "trim($0, $1)"},
    {"trim leading", 2, "ltrim($0, $1)"},
    {"trim trailing", 2, "rtrim($0, $1)"},
    {"substring,substr", 2},
    {"substring,substr", 3,
     "substring($0, CASE WHEN $1 = 0 THEN 1 ELSE $1 END, CASE WHEN $2 < 0 THEN 0 ELSE $2 END)"},
    {"left", 2, "left($0, CASE WHEN $1 < 0 THEN 0 ELSE $1 END)"},
    {"right", 2, "right($0, CASE WHEN $1 < 0 THEN 0 ELSE $1 END)"},
    {"lpad", 3},
    {"rpad", 3},
    {"lpad", 2, "lpad($0, $1, ' ')"},
    {"rpad", 2, "rpad($0, $1, ' ')"},
    {"repeat", 2},
    {"replace", 3},
    {"replace", 2, "replace($0, $1, '')"},
    {"translate", 3},
    {"concat_ws", kAny},
    {"split_part", 3},
    {"starts_with,startswith", 2},
    {"ends_with,endswith", 2},
    {"instr,strpos", 2, "CAST(instr($0, $1) AS INTEGER)"},
    {"locate,position", 2, "CAST(instr($1, $0) AS INTEGER)"},
    {"split", 2, "string_split_regex($0, $1)"},
    {"regexp_extract", 2, "regexp_extract($0, $1, 1)"},
    {"regexp_extract", 3},
    {"regexp_replace", 3,
     R"(regexp_replace($0, $1, regexp_replace($2, '[$](\d)', '\\\1', 'g'), 'g'))"},
    {"regexp_extract_all", 2, "regexp_extract_all($0, $1, 1)"},
    {"regexp_extract_all", 3},
    {"initcap", 1,
     "array_to_string(list_transform(string_split(lower($0), ' '), lambda word: upper(word[1]) || "
     "word[2:]), ' ')"},
    {"space", 1, "repeat(' ', $0)"},
    {"ascii", 1},
    {"chr,char", 1, "(CASE WHEN $0 < 0 THEN '' ELSE chr(CAST($0 % 256 AS INTEGER)) END)"},
    {"substring_index", 3,
     "array_to_string(CASE WHEN $2 < 0 THEN string_split($0, $1)[greatest($2, "
     "-len(string_split($0, $1))):] ELSE string_split($0, $1)[:$2] END, $1)"},
    {"sha2", 2,
     "(CASE WHEN $1 IN (0, 256) THEN sha256($0) ELSE error('sha2 is supported only with 256 bits') "
     "END)"},
    {"hex", 1},
    {"unhex", 1},
    {"base64_of_bytes", 1, "to_base64($0)"},
    {"unbase64", 1, "from_base64($0)"},
    {"get_json_object", 2, "(CASE WHEN json_valid($0) THEN json_extract_string($0, $1) END)"},
    {"uuid", 0, "CAST(uuid() AS VARCHAR)"},

    // Time.
    {"current_date", 0},
    {"now,current_timestamp", 0},
    {"year,extract year", 1, "CAST(year(CAST($0 AS DATE)) AS INTEGER)"},
    {"quarter,extract quarter", 1, "CAST(quarter(CAST($0 AS DATE)) AS INTEGER)"},
    {"month,extract month", 1, "CAST(month(CAST($0 AS DATE)) AS INTEGER)"},
    {"weekofyear,extract week", 1, "CAST(week(CAST($0 AS DATE)) AS INTEGER)"},
    {"day,dayofmonth,extract day", 1, "CAST(day(CAST($0 AS DATE)) AS INTEGER)"},
    {"dayofyear,extract doy", 1, "CAST(dayofyear(CAST($0 AS DATE)) AS INTEGER)"},
    {"dayofweek,extract dayofweek", 1, "CAST(dayofweek(CAST($0 AS DATE)) + 1 AS INTEGER)"},
    {"hour,extract hour", 1, "CAST(hour(CAST($0 AS TIMESTAMP)) AS INTEGER)"},
    {"minute,extract minute", 1, "CAST(minute(CAST($0 AS TIMESTAMP)) AS INTEGER)"},
    {"second", 1, "CAST(second(CAST($0 AS TIMESTAMP)) AS INTEGER)"},

    {"make_date", 3},
    {"last_day", 1, "last_day(CAST($0 AS DATE))"},
    {"date_add", 2, "(CAST($0 AS DATE) + CAST($1 AS INTEGER))"},
    {"date_sub", 2, "(CAST($0 AS DATE) - CAST($1 AS INTEGER))"},
    {"datediff,date_diff", 2, "CAST(CAST($0 AS DATE) - CAST($1 AS DATE) AS INTEGER)"},
    {"add_months", 2, "CAST(CAST($0 AS DATE) + to_months($1) AS DATE)"},
    {"weekday", 1, "CAST(isodow(CAST($0 AS DATE)) - 1 AS INTEGER)"},
    {"extract second", 1, "CAST(microsecond(CAST($0 AS TIMESTAMP)) * 0.000001 AS DECIMAL(8,6))"},
    {"months_between", 2,
     "round(12 * (year(CAST($0 AS DATE)) - year(CAST($1 AS DATE))) + month(CAST($0 AS DATE)) - "
     "month(CAST($1 AS DATE)) + "
     "CASE WHEN day(CAST($0 AS DATE)) = day(CAST($1 AS DATE)) OR (day(CAST($0 AS DATE) + 1) = 1 "
     "AND day(CAST($1 AS DATE) + 1) = 1) THEN 0 "
     "ELSE (epoch(CAST($0 AS TIMESTAMP) - date_trunc('month', CAST($0 AS TIMESTAMP))) - "
     "epoch(CAST($1 AS TIMESTAMP) - date_trunc('month', CAST($1 AS TIMESTAMP)))) / 2678400 END, "
     "8)"},
    {"try_to_timestamp", 1, "TRY_CAST($0 AS TIMESTAMPTZ)"},
    {"make_timestamp", 6, "CAST(make_timestamp($*) AS TIMESTAMPTZ)"},
    {"from_utc_timestamp", 2, "CAST(timezone($1, CAST($0 AS TIMESTAMPTZ)) AS TIMESTAMPTZ)"},
    {"to_utc_timestamp", 2, "timezone($1, CAST(CAST($0 AS TIMESTAMPTZ) AS TIMESTAMP))"},
    {"unix_timestamp", 1, "(epoch_us(CAST($0 AS TIMESTAMPTZ)) // 1000000)"},
    {"unix_seconds", 1, "CAST(floor(epoch(CAST($0 AS TIMESTAMPTZ))) AS BIGINT)"},
    {"unix_millis", 1, "epoch_ms(date_trunc('millisecond', CAST($0 AS TIMESTAMP)))"},
    {"unix_date", 1, "CAST($0 - DATE '1970-01-01' AS INTEGER)"},
    {"timestamp_millis", 1, "CAST(make_timestamp(CAST($0 AS BIGINT) * 1000) AS TIMESTAMPTZ)"},

    {"unix_micros", 1, "epoch_us($0)"},
    {"timestamp_micros", 1, "CAST(make_timestamp(CAST($0 AS BIGINT)) AS TIMESTAMPTZ)"},
    {"timestamp_seconds", 1, "to_timestamp($0)"},

    // Arrays and maps.
    {"array,make_array", kAny, "list_value($*)"},
    {"array_contains", 2,
     "(CASE WHEN list_contains($0, $1) THEN true WHEN list_count($0) = len($0) THEN "
     "list_contains($0, $1) END)"},
    {"array_min", 1, "list_min($0)"},
    {"array_max", 1, "list_max($0)"},
    {"sort_array", 1, "list_sort($0, 'ASC', 'NULLS FIRST')"},
    {"sort_array", 2,
     "(CASE WHEN $1 THEN list_sort($0, 'ASC', 'NULLS FIRST') ELSE list_sort($0, 'DESC', 'NULLS "
     "LAST') END)"},
    {"array_sort", 1, "list_sort($0, 'ASC', 'NULLS LAST')"},
    {"array_distinct", 1, "list_filter($0, lambda item, place: list_position($0, item) = place)"},
    {"array_join", 2, "array_to_string($0, $1)"},
    {"array_position", 2,
     "(CASE WHEN $0 IS NOT NULL AND $1 IS NOT NULL THEN CAST(coalesce(list_position($0, $1), 0) AS "
     "BIGINT) END)"},
    {"slice", 3,
     "(CASE WHEN $1 = 0 OR $2 < 0 THEN error('A slice starts at 1 or -1, and its length is not "
     "negative') WHEN 0 - $1 > len($0) THEN $0[:0] ELSE $0[$1:][:$2] END)"},
    {"flatten", 1, "(CASE WHEN list_count($0) = len($0) THEN flatten($0) END)"},
    {"sequence", 2,
     "list_transform(generate_series($0, $1, CASE WHEN $0 > $1 THEN -1 ELSE 1 END), lambda item: "
     "cast_to_type(item, $0))"},
    {"exists", 2,
     "(CASE WHEN list_bool_or(list_transform($0, $1)) THEN true WHEN list_count(list_transform($0, "
     "$1)) = len($0) THEN false END)"},
    {"forall", 2,
     "(CASE WHEN NOT list_bool_and(list_transform($0, $1)) THEN false WHEN "
     "list_count(list_transform($0, $1)) = len($0) THEN true END)"},
    {"transform", 2, "list_transform($0, $1)"},
    {"filter", 2, "list_filter($0, $1)"},
    {"map_keys", 1},
    {"map_values", 1},
    {"map_contains_key", 2, "map_contains($0, $1)"},
    {"explode,unnest", 1, "unnest($0)"},

    // Aggregates.
    {"count", 1, "count$($0$)"},
    {"count_if", 1, "count$(CASE WHEN $0 THEN 1 END$)"},
    {"bit_or", 1, "bit_or$($0$)"},
    {"bit_and", 1, "bit_and$($0$)"},
    {"min", 1, "min$($0$)"},
    {"max", 1, "max$($0$)"},
    {"min_by", 2, "arg_min_null$($0, $1$)"},
    {"max_by", 2, "arg_max_null$($0, $1$)"},
    {"bool_and,every", 1, "bool_and$($0$)"},
    {"bool_or,any,some", 1, "bool_or$($0$)"},
    {"first,first_value,any_value", 1, "first$($0$)"},
    {"last,last_value", 1, "last$($0$)"},
    {"stddev,stddev_samp,std", 1, "stddev_samp$($0$)"},
    {"stddev_pop", 1, "stddev_pop$($0$)"},
    {"variance,var_samp", 1, "var_samp$($0$)"},
    {"var_pop", 1, "var_pop$($0$)"},
    {"corr", 2, "corr$($0, $1$)"},
    {"covar_samp", 2, "covar_samp$($0, $1$)"},
    {"covar_pop", 2, "covar_pop$($0, $1$)"},
    {"median", 1, "median$(CAST($0 AS DOUBLE)$)"},
    {"percentile", 2, "quantile_cont$(CAST($0 AS DOUBLE), $1$)"},
    {"approx_count_distinct", 1, "approx_count_distinct$($0$)"},
    {"collect_list,array_agg", 1,
     "coalesce(list_filter(list$($0$), lambda item: item IS NOT NULL), [])"},
    {"collect_set", 1, "coalesce(list_distinct(list$($0$)), [])"},

    // Variants.
    {"parse_json", 1, "deltaic_parse_json($0, false)"},
    {"try_parse_json", 1, "deltaic_parse_json($0, true)"},

    // Windows.
    {"row_number", 0, "CAST(row_number$($) AS INTEGER)"},
    {"rank", 0, "CAST(rank$($) AS INTEGER)"},
    {"dense_rank", 0, "CAST(dense_rank$($) AS INTEGER)"},
    {"ntile", 1, "CAST(ntile$($0$) AS INTEGER)"},
    {"percent_rank", 0, "percent_rank$($)"},
    {"cume_dist", 0, "cume_dist$($)"},
    {"lag", kAny, "lag$($*$)"},
    {"lead", kAny, "lead$($*$)"},
    {"nth_value", 2, "nth_value$($0, $1$)"},
});

const auto& by_name() {
  static const auto kByName = [] {
    std::multimap<std::string_view, const Function*> index;
    for (const Function& function : kFunctions) {
      for (const std::string_view name : split(function.names, ',')) index.emplace(name, &function);
    }
    return index;
  }();
  return kByName;
}

}  // namespace

const Function& find_function(const Expr& call) {
  const auto [first, end] = by_name().equal_range(call.name);
  for (auto entry = first; entry != end; ++entry) {
    if (entry->second->arity == kAny || entry->second->arity == std::ssize(call.args))
      return *entry->second;
  }
  fail_at(call.line, call.position,
          fmt::format("The function '{}' is not supported with {} argument{}", call.name,
                      call.args.size(), call.args.size() == 1 ? "" : "s"));
}

bool spans_many_rows(std::string_view name) {
  const auto found = by_name().find(name);
  if (found == by_name().end()) return false;
  const std::string_view pattern = found->second->pattern;
  return pattern.find("$(") != std::string_view::npos || pattern.starts_with("unnest");
}

bool varies(std::string_view name) {
  constexpr std::array<std::string_view, 6> kNames = {"rand", "random",       "uuid",
                                                      "now",  "current_date", "current_timestamp"};
  return std::ranges::count(kNames, name) > 0;
}

}  // namespace deltaic
