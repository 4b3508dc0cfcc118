#pragma once

// Rows as text, for people and for pipes.

#include <string>
#include <vector>

#include "deltaic/batch_stream.h"

namespace deltaic {

/// A null is an empty field, and an empty string is quoted. Nested values and variants are JSON.
std::string csv_header(const arrow::Schema& schema);
std::string csv_rows(const arrow::RecordBatch& batch);

std::string json_rows(const arrow::RecordBatch& batch);

struct Preview {
  std::vector<std::vector<std::string>> lines;  ///< The names, and then the rows.
  bool has_more = false;
};

/// The first rows. Cells longer than `max_width` are cut, and control characters are escaped.
Preview preview_rows(BatchStream& rows, int64_t max_rows, size_t max_width);

/// The same drawn as a table, with a line that says whether more follow.
std::string draw_table(BatchStream& rows, int64_t max_rows, size_t max_width);

/// Text that cannot move a terminal's cursor or change its state.
std::string printable(std::string_view text);

}  // namespace deltaic
