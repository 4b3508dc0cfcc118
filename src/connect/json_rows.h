#pragma once

#include <memory>
#include <string_view>

#include "base/arrow.h"
#include "deltaic/batch_stream.h"
#include "deltaic/schema.h"

namespace deltaic {

/// How another system spells what JSON has no type for. Binary is Base64 everywhere.
struct JsonStyle {
  bool counts_millis = false;  ///< Otherwise a number is days for a date, or else microseconds.
  bool truncates_timestamps = false;
  bool ignores_unknown_keys = false;
};

/// Builds rows of a known schema from JSON. Unlike the reader of files it guesses nothing: a value
/// that its column cannot hold exactly is `InvalidInput`, after which the object is of no use.
class JsonRows {
 public:
  JsonRows(const Schema& schema, JsonStyle style);
  ~JsonRows();
  JsonRows(const JsonRows&) = delete;
  JsonRows& operator=(const JsonRows&) = delete;

  /// One row, as an object.
  void add_object(std::string_view text);

  /// The member `key` of an object, which is a list of rows, each a list of values.
  void add_lists(std::string_view text, std::string_view key);

  Batch finish();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace deltaic
