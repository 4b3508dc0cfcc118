#pragma once

#include <string>

#include "deltaic/batch_stream.h"
#include "deltaic/settings.h"

namespace deltaic {

/// Thrown when the other end of standard output has read enough, as `head` does.
struct ReaderLeft : std::exception {};

/// Where results go, and in what form.
struct Output {
  std::string
      format;        ///< By default by the file's extension, else a table on a terminal, else CSV.
  std::string path;  ///< By default standard output.

  /// One of table, csv, json, parquet and arrow.
  [[nodiscard]] std::string chosen_format() const;

  /// A file appears only once it is whole.
  void write(BatchStream rows, const Settings& settings) const;
};

/// Prints to standard error, with `prefix` before the first line.
void print_error(std::string_view message, std::string_view prefix);

}  // namespace deltaic
