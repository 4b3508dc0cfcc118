#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace deltaic {

/// A JSON value that can be looked into and changed. Numbers keep their text, and so their digits.
struct JsonTree {
  enum class Kind : uint8_t { Null, Boolean, Number, String, Array, Object };

  /// Throws `InvalidInput` unless it is JSON.
  static JsonTree parse(std::string_view json);
  static JsonTree of(bool value) { return {Kind::Boolean, value ? "true" : "false"}; }
  static JsonTree of(double value);
  static JsonTree of(int64_t value) { return {Kind::Number, std::to_string(value)}; }

  [[nodiscard]] std::string json() const;
  [[nodiscard]] double number() const;

  /// Null if it is no object or lacks the key.
  [[nodiscard]] const JsonTree& operator[](std::string_view key) const;

  /// The member, which is added if need be. Anything else becomes an object first.
  JsonTree& member(std::string_view key);

  bool operator==(const JsonTree& other) const;

  Kind kind = Kind::Null;
  std::string text;
  std::vector<JsonTree> items;  ///< Of an array, or an object's values.
  std::vector<std::string> keys;
};

}  // namespace deltaic
