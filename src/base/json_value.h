#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace deltaic {

/// A part of a small document, such as a server's answer. What is missing, or of another kind than
/// was asked for, is empty.
class JsonValue {
 public:
  explicit JsonValue(std::string_view json = "null") : json_(json) {}

  explicit operator bool() const { return json_ != "null"; }
  [[nodiscard]] const std::string& json() const { return json_; }

  JsonValue operator[](const std::string& key) const;
  [[nodiscard]] JsonMembers members() const;
  [[nodiscard]] std::vector<JsonValue> items() const;

  /// A string's content, or any other value's JSON.
  [[nodiscard]] std::string text() const;

  /// Also of a string that holds one.
  [[nodiscard]] std::optional<int64_t> integer() const;

 private:
  std::string json_;
};

/// An object whose values are all strings.
std::string to_json_texts(const std::map<std::string, std::string>& texts);

}  // namespace deltaic
