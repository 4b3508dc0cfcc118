#pragma once

#include <simdjson.h>

#include <string>
#include <string_view>

#include "base/text.h"

namespace deltaic {

namespace json = simdjson::ondemand;

/// Parses one text after another, reusing its memory. Failures are `simdjson::simdjson_error`.
class JsonParser {
 public:
  /// The document is valid until the next call.
  json::document parse(std::string_view text) {
    padded_.reserve(text.size() + simdjson::SIMDJSON_PADDING);
    padded_.assign(text);
    return parser_.iterate(padded_.data(), padded_.size(), padded_.capacity());
  }

 private:
  json::parser parser_;
  std::string padded_;
};

inline std::string_view json_text(json::value value) { return trim(value.raw_json().value()); }

}  // namespace deltaic
