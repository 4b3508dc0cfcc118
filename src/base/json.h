#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace deltaic {

/// Appends compact JSON to a string, placing the commas and colons.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& end_array() { return close(']'); }

  JsonWriter& key(std::string_view name);
  JsonWriter& string(std::string_view text);
  JsonWriter& integer(int64_t value);
  JsonWriter& boolean(bool value) { return raw(value ? "true" : "false"); }
  JsonWriter& null() { return raw("null"); }

  /// A value that is JSON already.
  JsonWriter& raw(std::string_view json);

 private:
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);

  std::string& out_;
  bool needs_comma_ = false;
};

bool is_valid_json(std::string_view json);

/// An object's members, each value as JSON text.
using JsonMembers = std::map<std::string, std::string>;

/// Nothing unless `json` is an object.
std::optional<JsonMembers> parse_json_object(std::string_view json);
std::string to_json_object(const JsonMembers& members);

/// Nothing unless `json` is a string.
std::optional<std::string> parse_json_string(std::string_view json);
std::string to_json_string(std::string_view text);

/// A member as plain text: a string's content, or any other value's JSON. Nothing for null.
std::optional<std::string> member_text(const JsonMembers& members, const std::string& key);
std::optional<int64_t> member_integer(const JsonMembers& members, const std::string& key);

std::string to_json_list(const std::vector<std::string>& texts);

}  // namespace deltaic
