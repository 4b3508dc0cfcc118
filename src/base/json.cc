#include "base/json.h"

#include <fmt/format.h>

#include "base/json_parser.h"

namespace deltaic {

JsonWriter& JsonWriter::open(char bracket) {
  raw({&bracket, 1});
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  needs_comma_ = false;
  return raw({&bracket, 1});
}

JsonWriter& JsonWriter::key(std::string_view name) {
  string(name);
  out_ += ':';
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::string(std::string_view text) {
  raw("\"");
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      out_ += '\\';
      out_ += c;
    } else if (static_cast<unsigned char>(c) < ' ') {
      out_ += c == '\n' ? "\\n" : fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      out_ += c;
    }
  }
  out_ += '"';
  return *this;
}

JsonWriter& JsonWriter::integer(int64_t value) { return raw(fmt::format_int(value).c_str()); }

JsonWriter& JsonWriter::raw(std::string_view json) {
  if (needs_comma_) out_ += ',';
  out_ += json;
  needs_comma_ = true;
  return *this;
}

bool is_valid_json(std::string_view json) {
  simdjson::dom::parser parser;
  return parser.parse(simdjson::padded_string(json)).error() == simdjson::SUCCESS;
}

std::optional<JsonMembers> parse_json_object(std::string_view json) try {
  JsonParser parser;
  json::document document = parser.parse(json);
  JsonMembers members;
  for (auto member : document.get_object()) {
    const std::string key(member.unescaped_key().value());
    members[key] = json_text(member.value());
  }
  return members;
} catch (const simdjson::simdjson_error&) {
  return std::nullopt;
}

std::string to_json_object(const JsonMembers& members) {
  std::string out;
  JsonWriter writer(out);
  writer.begin_object();
  for (const auto& [key, value] : members) writer.key(key).raw(value);
  writer.end_object();
  return out;
}

std::optional<std::string> parse_json_string(std::string_view json) try {
  if (json.size() < 2 || !json.starts_with('"')) return std::nullopt;
  if (json.find('\\') == std::string_view::npos)
    return std::string(json.substr(1, json.size() - 2));
  JsonParser parser;
  return std::string(parser.parse(json).get_string().value());
} catch (const simdjson::simdjson_error&) {
  return std::nullopt;
}

std::string to_json_string(std::string_view text) {
  std::string out;
  JsonWriter(out).string(text);
  return out;
}

std::optional<std::string> member_text(const JsonMembers& members, const std::string& key) {
  const auto member = members.find(key);
  if (member == members.end() || member->second == "null") return std::nullopt;
  return parse_json_string(member->second).value_or(member->second);
}

std::optional<int64_t> member_integer(const JsonMembers& members, const std::string& key) {
  return parse_number<int64_t>(member_text(members, key).value_or(""));
}

std::string to_json_list(const std::vector<std::string>& texts) {
  std::string out;
  JsonWriter list(out);
  list.begin_array();
  for (const std::string& text : texts) list.string(text);
  list.end_array();
  return out;
}

}  // namespace deltaic
