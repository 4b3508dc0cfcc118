#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "files/text_blocks.h"

namespace deltaic {

/// A field without its quotes. An empty one that had no quotes has a null `data()`.
using CsvField = std::string_view;

/// The places of four characters in some text, in order. The text must end in one of them.
class Marks {
 public:
  Marks(const char* text, std::array<char, 4> wanted) : window_(text - 64), wanted_(wanted) {}
  const char* next();

 private:
  const char* window_;
  std::array<char, 4> wanted_;
  uint64_t bits_ = 0;
};

/// Splits a block into rows, unescaping quoted fields in place. Any line end ends a row.
class CsvRows {
 public:
  CsvRows(TextBlock& block, char delimiter, size_t start = 0);

  /// Appends the next row's fields, or returns false at the end. It stops at the first field
  /// past `kMostColumns`.
  bool next(Scratch<CsvField>& fields);

  /// Where the last row starts and ends in the block.
  [[nodiscard]] size_t row_start() const { return row_ - begin_; }
  [[nodiscard]] size_t position() const { return at_ - begin_; }

  /// Whether the last row has a quote that never closes, or text after a closing one.
  [[nodiscard]] bool has_bad_quote() const { return bad_quote_; }

 private:
  char* field_end();
  CsvField quoted_field();

  char* begin_;
  char* row_;
  char* at_;
  char* end_;
  char delimiter_;
  Marks marks_;
  bool bad_quote_ = false;
};

/// The length of the whole rows at the start of `text`, which needs `kSlack`.
size_t csv_rows_end(std::string_view text, char delimiter);

}  // namespace deltaic
