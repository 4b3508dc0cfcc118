#include "format/plain_decoder.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <parquet/schema.h>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/vectorize.h"
#include "format/rle.h"

namespace deltaic {
namespace {

constexpr int64_t kJulianDayOfEpoch = 2'440'588;
constexpr size_t kViewBytes = 16;
constexpr uint32_t kInlineBytes = 12;

[[noreturn]] void fail_short() { fail(ErrorCode::Corrupt, "a page ends before its values"); }

template <class From, class To>
void convert(const uint8_t* in, size_t count, uint8_t* out) {
  for (size_t i = 0; i < count; ++i) {
    store(out + (i * sizeof(To)), static_cast<To>(load<From>(in + (i * sizeof(From)))));
  }
}

/// Straight to microseconds: nanoseconds would overflow outside the years 1677 to 2262.
void convert_int96(const uint8_t* in, size_t count, uint8_t* out) {
  for (size_t i = 0; i < count; ++i, in += 12, out += 8) {
    const auto day = static_cast<uint64_t>(load<int32_t>(in + 8) - kJulianDayOfEpoch);
    store(out, (day * kMicrosPerDay) + static_cast<uint64_t>(load<int64_t>(in) / 1000));
  }
}

/// For each length, the bytes of a view that an inline string of that length fills.
constexpr auto kInlineMasks = [] {
  std::array<std::array<uint8_t, kViewBytes>, kInlineBytes + 1> masks{};
  for (size_t length = 0; length < masks.size(); ++length) {
    std::fill_n(masks[length].begin(), length + 4, 0xFF);
  }
  return masks;
}();

/// A PLAIN string starts as a view does, with its length and then its first bytes.
void make_views(std::span<const uint8_t> encoded, size_t count, const uint8_t* page,
                int32_t buffer_index, uint8_t* out) {
  size_t position = encoded.data() - page;
  const size_t end = position + encoded.size();
  for (size_t i = 0; i < count; ++i, out += kViewBytes) {
    const uint8_t* in = page + position;
    const auto length = load<uint32_t>(in);
    const uint8_t* mask = kInlineMasks[std::min(length, kInlineBytes)].data();
    const uint64_t reference = static_cast<uint32_t>(buffer_index) | ((position + 4) << 32U);
    const uint64_t tail = load<uint64_t>(in + 8) & load<uint64_t>(mask + 8);
    store(out, load<uint64_t>(in) & load<uint64_t>(mask));
    store(out + 8, length > kInlineBytes ? reference : tail);
    position += size_t{4} + length;
    if (position > end) fail_short();
  }
}

}  // namespace

Int128 read_big_endian(const uint8_t* bytes, size_t size) {
  std::array<uint8_t, 16> padded{};
  std::copy_n(bytes, size, padded.begin());
  const UInt128 swapped = (UInt128{__builtin_bswap64(load<uint64_t>(padded.data()))} << 64U) |
                          __builtin_bswap64(load<uint64_t>(&padded[8]));
  return static_cast<Int128>(swapped) >> (128 - (8 * size));
}

std::optional<PlainDecoder> PlainDecoder::make(const parquet::ColumnDescriptor& column,
                                               const arrow::DataType& type) {
  const bool is_decimal = type.id() == arrow::Type::DECIMAL128;
  const auto width = static_cast<size_t>(std::max(type.byte_width(), 0));
  const auto fixed = [&](size_t stored) -> std::optional<PlainDecoder> {
    if (arrow::is_decimal(type.id()))
      return PlainDecoder(stored == width ? Kind::Same : Kind::WidenToDecimal, stored, width);
    if (!arrow::is_primitive(type.id()) || width > stored) return std::nullopt;
    return PlainDecoder(width == stored ? Kind::Same : Kind::Narrow, stored, width);
  };
  switch (column.physical_type()) {
    case parquet::Type::BOOLEAN:
      if (type.id() != arrow::Type::BOOL) return std::nullopt;
      return PlainDecoder(Kind::Bits, 0, 1);
    case parquet::Type::INT32:
    case parquet::Type::FLOAT:
      return fixed(4);
    case parquet::Type::INT64:
    case parquet::Type::DOUBLE:
      return fixed(8);
    case parquet::Type::INT96:
      return PlainDecoder(Kind::Int96, 12, 8);
    case parquet::Type::BYTE_ARRAY:
      if (!arrow::is_binary_view_like(type.id())) return std::nullopt;
      return PlainDecoder(Kind::Views, 4, kViewBytes);
    default:
      if (!is_decimal || column.type_length() < 1 || column.type_length() > 16) return std::nullopt;
      return PlainDecoder(Kind::BigEndianDecimal, column.type_length(), width);
  }
}

const uint8_t* PlainDecoder::decode(std::span<const uint8_t> encoded, size_t count,
                                    const uint8_t* page, int32_t buffer_index,
                                    Scratch<uint8_t>& out) const {
  if (encoded.size() < (kind_ == Kind::Bits ? (count + 7) / 8 : count * stored_width_))
    fail_short();
  const uint8_t* in = encoded.data();
  if (kind_ == Kind::Same) return in;
  out.clear();
  uint8_t* values = out.resize(count * width_);
  switch (kind_) {
    case Kind::Bits:
      unpack_bits(in, count, values);
      break;
    case Kind::Narrow:
      (width_ == 1 ? convert<int32_t, int8_t> : convert<int32_t, int16_t>)(in, count, values);
      break;
    case Kind::WidenToDecimal:
      if (width_ == 8) {
        convert<int32_t, int64_t>(in, count, values);
      } else {
        (stored_width_ == 4 ? convert<int32_t, Int128> : convert<int64_t, Int128>)(in, count,
                                                                                   values);
      }
      break;
    case Kind::BigEndianDecimal:
      // Whole words are read, and the shift drops the bytes of the next value.
      for (size_t i = 0; i < count; ++i) {
        const Int128 padded = read_big_endian(in + (i * stored_width_), 16);
        store(values + (i * width_), padded >> (128 - (8 * stored_width_)));
      }
      break;
    case Kind::Int96:
      convert_int96(in, count, values);
      break;
    default:
      make_views(encoded, count, page, buffer_index, values);
  }
  return values;
}

}  // namespace deltaic
