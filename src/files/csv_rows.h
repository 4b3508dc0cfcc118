#pragma once

#include <array>
#include <string_view>

#include "files/text_blocks.h"

namespace deltaic {

/// A field without its quotes. An empty one that had no quotes has a null `data()`.
using CsvField = std::string_view;

/// Follows the quotes through a text that starts outside them, 64 bytes at a time.
class CsvScanner {
 public:
  static constexpr size_t kWindow = 64;

  /// A bit for each byte of a window.
  struct Marks {
    uint64_t line_ends;  ///< Outside quotes.
    uint64_t stops;  ///< Those, the delimiters outside quotes, and what follows a closing quote.
  };

  explicit CsvScanner(char delimiter, bool starts_field = true)
      : delimiter_(static_cast<int8_t>(delimiter)), may_open_(starts_field ? 1 : 0) {}

  /// Marks no more than the `left` bytes that the text still has.
  Marks scan(const char* window, size_t left);

 private:
  int8_t delimiter_;
  uint64_t may_open_;
  uint64_t quoted_ = 0;  ///< All ones if the last window ended within quotes.
  uint64_t has_closed_ = 0;
};

/// Splits a block into rows, unescaping quoted fields in place. Any line end ends a row.
class CsvRows {
 public:
  CsvRows(TextBlock& block, char delimiter, size_t start = 0);

  /// Appends the next row's fields, or returns false at the end. It stops at the first field
  /// past `kMostColumns`.
  bool next(Scratch<CsvField>& fields);

  /// Where the last row starts and ends in the block.
  [[nodiscard]] size_t row_start() const { return row_; }
  [[nodiscard]] size_t position() const { return at_; }

  /// Whether the last row has a quote that never closes, or text after a closing one.
  [[nodiscard]] bool has_bad_quote() const { return bad_quote_; }

 private:
  static constexpr size_t kStopsAhead = 512;

  void find_stops();
  size_t next_stop();

  CsvField unescape(size_t start, size_t end);

  char* text_;
  size_t size_;
  size_t row_;
  size_t at_;
  size_t scanned_;
  char delimiter_;
  bool bad_quote_ = false;
  CsvScanner scanner_;
  std::array<uint32_t, kStopsAhead + CsvScanner::kWindow> stops_;
  uint32_t stops_taken_ = 0;
  uint32_t stops_found_ = 0;
};

/// The length of the whole rows at the start of `text`, which needs `kSlack`.
size_t csv_rows_end(std::string_view text, char delimiter);

}  // namespace deltaic
