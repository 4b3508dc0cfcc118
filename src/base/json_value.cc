#include "base/json_value.h"

#include "base/json_parser.h"

namespace deltaic {

JsonValue JsonValue::operator[](const std::string& key) const {
  const JsonMembers all = members();
  const auto found = all.find(key);
  return found == all.end() ? JsonValue() : JsonValue(found->second);
}

JsonMembers JsonValue::members() const { return parse_json_object(json_).value_or(JsonMembers()); }

std::vector<JsonValue> JsonValue::items() const try {
  JsonParser parser;
  json::document document = parser.parse(json_);
  std::vector<JsonValue> items;
  for (auto item : document.get_array()) items.emplace_back(json_text(item.value()));
  return items;
} catch (const simdjson::simdjson_error&) {
  return {};
}

std::string JsonValue::text() const {
  return *this ? parse_json_string(json_).value_or(json_) : "";
}

std::optional<int64_t> JsonValue::integer() const { return parse_number<int64_t>(text()); }

std::string to_json_texts(const std::map<std::string, std::string>& texts) {
  JsonMembers members;
  for (const auto& [key, text] : texts) members[key] = to_json_string(text);
  return to_json_object(members);
}

}  // namespace deltaic
