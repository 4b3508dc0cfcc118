#pragma once

#include <optional>
#include <span>

#include "base/arrow.h"

namespace deltaic {

/// Consecutive rows of a row group, or some of them.
struct RowSelection {
  int64_t first = 0;
  int64_t count = 0;
  std::optional<std::span<const uint32_t>> picked;  ///< Ascending, counted from `first`.

  [[nodiscard]] int64_t size() const { return picked ? std::ssize(*picked) : count; }
};

/// The selected rows of an array that holds all `rows.count` of them.
ArrayPtr select_rows(const ArrayPtr& array, const RowSelection& rows);

/// Cheaper forms that a reader may give a column, if the file has it so.
struct ColumnForm {
  bool dictionary = false;  ///< For strings.
  bool decimal64 = false;
};

/// Reads one top-level column of a row group.
class ColumnReader {
 public:
  virtual ~ColumnReader() = default;

  /// `rows` is not empty, and starts at or after the end of the previous call's.
  virtual ArrayPtr read(const RowSelection& rows) = 0;
};

}  // namespace deltaic
