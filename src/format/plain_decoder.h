#pragma once

#include <optional>
#include <span>

#include "base/number.h"
#include "base/scratch.h"

namespace parquet {
class ColumnDescriptor;
}

namespace deltaic {

/// Turns PLAIN-encoded values into the fixed-width form that Arrow keeps them in, with a byte for
/// each boolean and a view for each string.
class PlainDecoder {
 public:
  /// Nothing if `type`, the column's Arrow type, is not one that it produces.
  static std::optional<PlainDecoder> make(const parquet::ColumnDescriptor& column,
                                          const arrow::DataType& type);

  [[nodiscard]] size_t width() const { return width_; }

  /// Returns `encoded` itself if it has the right form, else fills `out`. Views point into
  /// `page`, which holds `encoded`, as the buffer numbered `buffer_index`.
  const uint8_t* decode(std::span<const uint8_t> encoded, size_t count, const uint8_t* page,
                        int32_t buffer_index, Scratch<uint8_t>& out) const;

 private:
  enum class Kind : uint8_t { Same, Bits, Narrow, WidenToDecimal, BigEndianDecimal, Int96, Views };

  PlainDecoder(Kind kind, size_t stored_width, size_t width)
      : kind_(kind), stored_width_(stored_width), width_(width) {}

  Kind kind_;
  size_t stored_width_;  ///< The least that a value takes; 0 for a bit.
  size_t width_;
};

/// A two's-complement number of 1 to 16 bytes, the most significant first.
Int128 read_big_endian(const uint8_t* bytes, size_t size);

}  // namespace deltaic
