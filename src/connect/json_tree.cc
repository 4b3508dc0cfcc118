#include "connect/json_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/fail.h"
#include "base/json.h"
#include "base/json_parser.h"
#include "base/limits.h"

namespace deltaic {
namespace {

using enum JsonTree::Kind;

JsonTree to_tree(json::value value, int depth) {
  if (depth > kDeepestRecord)
    fail(ErrorCode::InvalidInput, "The JSON nests more than {} levels deep", kDeepestRecord);
  JsonTree tree;
  switch (value.type().value()) {
    case json::json_type::object:
      tree.kind = Object;
      for (auto member : value.get_object()) {
        tree.keys.emplace_back(member.unescaped_key().value());
        tree.items.push_back(to_tree(member.value(), depth + 1));
      }
      return tree;
    case json::json_type::array:
      tree.kind = Array;
      for (auto item : value.get_array()) tree.items.push_back(to_tree(item.value(), depth + 1));
      return tree;
    case json::json_type::string:
      return {String, std::string(value.get_string().value())};
    case json::json_type::boolean:
      return JsonTree::of(value.get_bool().value());
    default:
      if (value.is_null()) return tree;
      tree = {Number, std::string(json_text(value))};
      if (!parse_number<double>(tree.text) || !is_digit(tree.text.back()))
        fail(ErrorCode::InvalidInput, "{} is not JSON", tree.text);
      return tree;
  }
}

void write(JsonWriter& out, const JsonTree& tree) {
  if (tree.kind == Object || tree.kind == Array) {
    tree.kind == Object ? out.begin_object() : out.begin_array();
    for (size_t i = 0; i < tree.items.size(); ++i)
      write(tree.kind == Object ? out.key(tree.keys[i]) : out, tree.items[i]);
    tree.kind == Object ? out.end_object() : out.end_array();
  } else {
    tree.kind == String ? out.string(tree.text) : out.raw(tree.kind == Null ? "null" : tree.text);
  }
}

/// Of equal keys, the first.
std::map<std::string_view, const JsonTree*> by_key(const JsonTree& object) {
  std::map<std::string_view, const JsonTree*> members;
  for (size_t i = 0; i < object.keys.size(); ++i) members.emplace(object.keys[i], &object.items[i]);
  return members;
}

}  // namespace

JsonTree JsonTree::parse(std::string_view json) try {
  thread_local JsonParser parser;
  // In a list, a lone scalar is read like any other value.
  json::document document = parser.parse(fmt::format("[{}]", json));
  JsonTree list = to_tree(document, -1);
  if (list.items.size() != 1 || !document.at_end())
    fail(ErrorCode::InvalidInput, "It is not one JSON value");
  return std::move(list.items[0]);
} catch (const simdjson::simdjson_error& error) {
  fail(ErrorCode::InvalidInput, "It is not JSON. {}", error.what());
}

JsonTree JsonTree::of(double value) {
  return std::isfinite(value) ? JsonTree{Number, fmt::format("{}", value)} : JsonTree();
}

std::string JsonTree::json() const {
  std::string result;
  JsonWriter out(result);
  write(out, *this);
  return result;
}

double JsonTree::number() const { return parse_number<double>(text).value_or(0); }

const JsonTree& JsonTree::operator[](std::string_view key) const {
  static const JsonTree kNull;
  const auto found = std::ranges::find(keys, key);
  return found == keys.end() ? kNull : items[found - keys.begin()];
}

JsonTree& JsonTree::member(std::string_view key) {
  if (kind != Object) *this = {Object};
  if (const auto found = std::ranges::find(keys, key); found != keys.end())
    return items[found - keys.begin()];
  keys.emplace_back(key);
  return items.emplace_back();
}

bool JsonTree::operator==(const JsonTree& other) const {
  if (kind != other.kind || items.size() != other.items.size()) return false;
  if (kind == Number)
    return parse_number<long double>(text) == parse_number<long double>(other.text);
  if (kind != Object) return text == other.text && items == other.items;
  return std::ranges::equal(by_key(*this), by_key(other), [](const auto& left, const auto& right) {
    return left.first == right.first && *left.second == *right.second;
  });
}

}  // namespace deltaic
