#pragma once

// Takes rows apart into Parquet's repetition levels, definition levels and leaf values.

#include "base/scratch.h"
#include "deltaic/batch_stream.h"
#include "format/file_layout.h"

namespace deltaic {

/// Positions in an array: `count` of them from `first`, or those at `picked`.
struct Positions {
  size_t first = 0;
  size_t count = 0;
  const uint32_t* picked = nullptr;

  [[nodiscard]] size_t operator[](size_t i) const {
    return picked != nullptr ? picked[i] : first + i;
  }

  [[nodiscard]] Positions slice(size_t offset, size_t length) const {
    return {first + offset, length, picked != nullptr ? picked + offset : nullptr};
  }
};

/// Rows on their way to a file. The batch has all the schema's columns, in order.
struct RowSlice {
  Batch batch;  ///< It also keeps `rows.picked` alive.
  Positions rows;
};

/// The same for one top-level column.
struct ColumnSlice {
  const arrow::ArrayData* column;
  Positions rows;
};

/// The values that some rows have in a leaf, nulls left out.
struct LeafValues {
  const arrow::ArrayData* array;
  Positions positions;
};

/// Accumulates the levels of one page of a leaf.
class Shredder {
 public:
  explicit Shredder(const Leaf& leaf) : leaf_(leaf) {}

  /// Adds rows to the page, and returns their values, which are valid until the next call.
  /// Throws if a null stands where the schema forbids one.
  LeafValues add(const arrow::ArrayData& column, const Positions& rows);

  /// The number of values and nulls in the page.
  [[nodiscard]] size_t level_count() const { return level_count_; }

  /// Appends the page's levels to `out` as a V1 page has them, and starts a new page.
  void flush(Scratch<uint8_t>& out);

 private:
  struct Entry {
    uint32_t position;  ///< In the array of the current depth.
    uint8_t definition;
    uint8_t repetition;
    bool ended;  ///< A null or an empty list was met.
  };

  LeafValues add_flat(const arrow::ArrayData& array, const Positions& rows);
  LeafValues add_nested(const arrow::ArrayData& column, const Positions& rows);
  void apply_nulls(const arrow::ArrayData& array, size_t depth);
  void expand_lists(const arrow::ArrayData& lists, uint8_t repetition);
  uint8_t* extend_definitions(size_t count);
  [[noreturn]] void reject_null(size_t depth) const;

  const Leaf& leaf_;
  size_t level_count_ = 0;
  Scratch<uint8_t> definitions_;  ///< Levels beyond its end are all the highest.
  Scratch<uint8_t> repetitions_;
  Scratch<uint32_t> positions_;
  Scratch<Entry> entries_;
  Scratch<Entry> expanded_;
};

[[noreturn]] void reject_null(std::string_view column);

}  // namespace deltaic
