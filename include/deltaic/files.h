#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "deltaic/batch_stream.h"
#include "deltaic/schema.h"
#include "deltaic/settings.h"

namespace deltaic {

struct FileOptions {
  /// "csv", "json" (one object a line) or "parquet". By default the files' extension decides.
  std::optional<std::string> format;

  /// Columns whose types are known. Their text is not guessed at: "1.50" stays so in a string.
  Schema known_types;

  bool truncate_timestamps = false;  ///< Drops nanoseconds, instead of refusing them.

  std::string encoding;  ///< Of text, by a name that iconv knows. By default UTF-8.

  // These are for CSV.
  std::optional<char> delimiter;  ///< By default a comma, semicolon, tab or bar, whichever fits.
  bool header = true;
  std::optional<int> skip_rows;   ///< Above the header. By default, lines that are plainly a title.
  std::optional<bool> day_first;  ///< How to read 01/02/2024. By default it is refused.

  /// Told about anything that is left out, such as a title.
  std::function<void(const std::string&)> on_note;

  /// Sets delimiter, header, skip_rows, date_order (dmy or mdy), encoding or truncate_timestamps.
  void set(std::string_view name, std::string_view value);
};

/// Reads files, folders and glob patterns as one stream, with columns matched by name. "-" is
/// standard input. Types are inferred from all the rows, and never at the cost of a value.
BatchStream read_files(const std::vector<std::string>& paths, const FileOptions& options = {},
                       const Settings& settings = {});

}  // namespace deltaic
