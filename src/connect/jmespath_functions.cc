#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/limits.h"
#include "base/text.h"
#include "connect/jmespath.h"

namespace deltaic {
namespace {

using enum JsonTree::Kind;
using Values = std::vector<JsonTree>;

constexpr size_t kLongestJoinMegabytes = 256;

constexpr std::array kKindNames = {"null", "boolean", "number", "string", "array", "object"};

/// In the order of the kinds, as signatures spell them.
constexpr std::string_view kKindLetters = "zbnsao";

struct Function {
  /// For each argument: the letters of its kinds, `*` for any, or `&` for a query.
  std::string_view signature;

  /// `by` is the query among the arguments, or else the identity.
  JsonTree (*apply)(Values& arguments, const JsonQuery& by);
  bool repeats_last = false;
};

bool is_less(const JsonTree& left, const JsonTree& right) {
  if (left.kind != right.kind || (left.kind != Number && left.kind != String))
    fail(ErrorCode::InvalidInput, "Only numbers, or only strings, can be ordered");
  return left.kind == Number ? left.number() < right.number() : left.text < right.text;
}

JsonTree sorted(Values& arguments, const JsonQuery& by) {
  std::ranges::stable_sort(arguments[0].items, is_less, by);
  return arguments[0];
}

template <bool IsMax>
JsonTree extreme(Values& arguments, const JsonQuery& by) {
  const Values& items = arguments[0].items;
  if (items.empty()) return {};
  return IsMax ? *std::ranges::max_element(items, is_less, by)
               : *std::ranges::min_element(items, is_less, by);
}

double total(const JsonTree& list) {
  return std::accumulate(list.items.begin(), list.items.end(), 0.0,
                         [](double sum, const JsonTree& item) {
                           if (item.kind != Number)
                             fail(ErrorCode::InvalidInput, "{} is not a number", item.json());
                           return sum + item.number();
                         });
}

std::vector<std::string> characters(const std::string& text) {
  std::vector<std::string> all;
  for (const char c : text)
    (is_utf8_continuation(c) && !all.empty() ? all.back() : all.emplace_back()) += c;
  return all;
}

int64_t scaled(const JsonTree& count, int64_t unit) {
  const long double product = std::trunc(parse_number<long double>(count.text).value_or(0)) * unit;
  if (!(std::abs(product) < 9e18L)) fail(ErrorCode::InvalidInput, "{} is out of range", count.text);
  return static_cast<int64_t>(product);
}

template <int64_t Unit>
JsonTree iso_time(Values& arguments, const JsonQuery& /*by*/) {
  const int64_t micros = scaled(arguments[0], Unit);
  const Fraction digits = micros % kMicrosPerSecond == 0  ? Fraction::Shortest
                          : micros % kMicrosPerMilli == 0 ? Fraction::Millis
                                                          : Fraction::Micros;
  return {String, format_timestamp(micros, 'T', digits) + 'Z'};
}

JsonTree substring(Values& arguments, const JsonQuery& /*by*/) {
  const std::vector<std::string> all = characters(arguments[0].text);
  const auto rest =
      std::span(all).subspan(std::clamp<int64_t>(scaled(arguments[1], 1), 0, std::ssize(all)));
  return {String,
          join(rest.first(std::clamp<int64_t>(scaled(arguments[2], 1), 0, std::ssize(rest))), "")};
}

JsonTree joined(Values& arguments, const JsonQuery& /*by*/) {
  if (arguments[0].text.size() * arguments[1].items.size() > kLongestJoinMegabytes * kMegabyte)
    fail(ErrorCode::InvalidInput, "The joined text is longer than {} MB", kLongestJoinMegabytes);
  std::vector<std::string> parts;
  for (const JsonTree& item : arguments[1].items) {
    if (item.kind != String) fail(ErrorCode::InvalidInput, "{} is not a string", item.json());
    parts.push_back(item.text);
  }
  return {String, join(parts, arguments[0].text)};
}

JsonTree reversed(Values& arguments, const JsonQuery& /*by*/) {
  std::vector<std::string> all = characters(arguments[0].text);
  std::ranges::reverse(all);
  std::ranges::reverse(arguments[0].items);
  return {arguments[0].kind, join(all, ""), arguments[0].items};
}

JsonTree merged(Values& arguments, const JsonQuery& /*by*/) {
  JsonTree all{Object};
  std::map<std::string_view, size_t> places;
  for (JsonTree& object : arguments) {
    for (size_t i = 0; i < object.keys.size(); ++i) {
      const auto [place, is_new] = places.try_emplace(object.keys[i], places.size());
      if (is_new) all.keys.push_back(object.keys[i]);
      (is_new ? all.items.emplace_back() : all.items[place->second]) = std::move(object.items[i]);
    }
  }
  return all;
}

JsonTree to_number(Values& arguments, const JsonQuery& /*by*/) {
  const JsonTree& value = arguments[0];
  if (value.kind != String) return value.kind == Number ? value : JsonTree();
  if (const auto whole = parse_number<int64_t>(value.text)) return JsonTree::of(*whole);
  return JsonTree::of(parse_number<double>(value.text).value_or(NAN));
}

const std::map<std::string, Function>& functions() {
  using By = const JsonQuery&;
  static const std::map<std::string, Function> kFunctions = {
      {"abs",
       {"n", [](Values& a,
                By) { return JsonTree{Number, a[0].text.substr(a[0].text[0] == '-' ? 1 : 0)}; }}},
      {"avg",
       {"a",
        [](Values& a, By) {
          return JsonTree::of(total(a[0]) / static_cast<double>(a[0].items.size()));
        }}},
      {"ceil", {"n", [](Values& a, By) { return JsonTree::of(std::ceil(a[0].number())); }}},
      {"contains",
       {"as *",
        [](Values& a, By) {
          return JsonTree::of(a[0].kind == Array
                                  ? std::ranges::count(a[0].items, a[1]) > 0
                                  : a[1].kind == String &&
                                        a[0].text.find(a[1].text) != std::string::npos);
        }}},
      {"ends_with",
       {"s s", [](Values& a, By) { return JsonTree::of(a[0].text.ends_with(a[1].text)); }}},
      {"epoch_micros_to_iso8601", {"n", iso_time<1>}},
      {"epoch_millis_to_iso8601", {"n", iso_time<kMicrosPerMilli>}},
      {"epoch_millis_to_micro",
       {"n", [](Values& a, By) { return JsonTree::of(scaled(a[0], kMicrosPerMilli)); }}},
      {"epoch_seconds_to_iso8601", {"n", iso_time<kMicrosPerSecond>}},
      {"floor", {"n", [](Values& a, By) { return JsonTree::of(std::floor(a[0].number())); }}},
      {"join", {"s a", joined}},
      {"keys",
       {"o",
        [](Values& a, By) {
          JsonTree keys{Array};
          for (const std::string& key : a[0].keys) keys.items.push_back({String, key});
          return keys;
        }}},
      {"length",
       {"aos",
        [](Values& a, By) {
          return JsonTree::of(std::ssize(a[0].items) + std::ssize(characters(a[0].text)));
        }}},
      {"map",
       {"& a",
        [](Values& a, By by) {
          std::ranges::transform(a[0].items, a[0].items.begin(), by);
          return a[0];
        }}},
      {"max", {"a", extreme<true>}},
      {"max_by", {"a &", extreme<true>}},
      {"merge", {"o", merged, true}},
      {"min", {"a", extreme<false>}},
      {"min_by", {"a &", extreme<false>}},
      {"not_null",
       {"*",
        [](Values& a, By) {
          std::erase(a, JsonTree());
          return a.empty() ? JsonTree() : a[0];
        },
        true}},
      {"reverse", {"as", reversed}},
      {"sort", {"a", sorted}},
      {"sort_by", {"a &", sorted}},
      {"starts_with",
       {"s s", [](Values& a, By) { return JsonTree::of(a[0].text.starts_with(a[1].text)); }}},
      {"substr", {"s n n", substring}},
      {"sum", {"a", [](Values& a, By) { return JsonTree::of(total(a[0])); }}},
      {"to_array",
       {"*", [](Values& a, By) { return a[0].kind == Array ? a[0] : JsonTree{Array, "", a}; }}},
      {"to_number", {"*", to_number}},
      {"to_string",
       {"*",
        [](Values& a, By) { return a[0].kind == String ? a[0] : JsonTree{String, a[0].json()}; }}},
      {"type",
       {"*", [](Values& a,
                By) { return JsonTree{String, kKindNames[static_cast<size_t>(a[0].kind)]}; }}},
      {"values", {"o", [](Values& a, By) { return JsonTree{Array, "", a[0].items}; }}},
  };
  return kFunctions;
}

}  // namespace

JsonQuery call_jmespath_function(const std::string& name, std::vector<JsonQuery> arguments) {
  if (!functions().contains(name))
    fail(ErrorCode::InvalidArgument, "JMESPath has no function '{}'", name);
  const Function function = functions().at(name);
  auto kinds = split(function.signature, ' ');
  if (function.repeats_last && !arguments.empty())
    kinds.resize(arguments.size(), function.signature);
  if (kinds.size() != arguments.size())
    fail(ErrorCode::InvalidArgument, "{} takes {} arguments", name, kinds.size());
  return [name, function, kinds, arguments = std::move(arguments)](const JsonTree& current) {
    Values values;
    JsonQuery by = [](const JsonTree& item) { return item; };
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (kinds[i] == "&") {
        by = arguments[i];
        continue;
      }
      const auto kind = static_cast<size_t>(values.emplace_back(arguments[i](current)).kind);
      if (kinds[i] != "*" && kinds[i].find(kKindLetters[kind]) == std::string_view::npos)
        fail(ErrorCode::InvalidInput, "Argument {} of {} cannot be of type {}", i + 1, name,
             kKindNames[kind]);
    }
    return function.apply(values, by);
  };
}

}  // namespace deltaic
