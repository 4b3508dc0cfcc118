#pragma once

#include <deque>
#include <shared_mutex>
#include <string>
#include <unordered_map>

#include "base/arrow.h"
#include "data/source.h"

// Grouping by a small number is several times faster than by a string, and Parquet has numbered the
// strings already. So a grouped string column is read as codes, if it has few distinct values.

namespace deltaic {

struct TooManyStrings : std::exception {};

/// Numbers for a bounded set of strings. For any thread.
class StringCodes {
 public:
  /// The code of each string. Throws `TooManyStrings`.
  std::vector<int32_t> encode(const arrow::Array& strings);
  [[nodiscard]] std::string decode(int32_t code) const;

 private:
  mutable std::shared_mutex mutex_;
  std::deque<std::string> strings_;
  std::unordered_map<std::string_view, int32_t> codes_;
  size_t bytes_ = 0;
};

std::string code_column(size_t column);

/// `source` with a column of codes for each of its strings, after its own.
SourcePtr with_coded_strings(SourcePtr source, std::shared_ptr<StringCodes> codes);

}  // namespace deltaic
