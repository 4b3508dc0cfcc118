#include "data/row_filter.h"

#include <arrow/array.h>

#include "base/vectorize.h"
#include "data/convert.h"
#include "format/rle.h"
#include "protocol/arrow_types.h"

namespace deltaic {
namespace {

using Kind = Predicate::Kind;

constexpr size_t kLongestShortList = 12;

template <class T, class Test>
DELTAIC_VECTORIZED void test_each(const T* __restrict values, size_t count, Test test,
                                  uint8_t* __restrict out) {
  for (size_t i = 0; i < count; ++i) out[i] = test(values[i]) ? 1 : 0;
}

/// `Key` is what values are compared as. Written so, each test also puts a NaN above all numbers.
template <class T, class Key>
void compare_each(const T* values, size_t count, Comparison op, Key key, uint8_t* out) {
  switch (op) {
    case Comparison::Equal:
      return test_each(values, count, [=](Key value) { return value == key; }, out);
    case Comparison::NotEqual:
      return test_each(values, count, [=](Key value) { return value != key; }, out);
    case Comparison::Less:
      return test_each(values, count, [=](Key value) { return value < key; }, out);
    case Comparison::LessOrEqual:
      return test_each(values, count, [=](Key value) { return value <= key; }, out);
    case Comparison::Greater:
      return test_each(values, count, [=](Key value) { return !(value <= key); }, out);
    case Comparison::GreaterOrEqual:
      return test_each(values, count, [=](Key value) { return !(value < key); }, out);
  }
}

/// The general case, for any kind of test. `order(row, value)` compares a row with a constant.
template <class Order>
void test_rows(const Predicate& predicate, size_t count, Order order, uint8_t* out) {
  for (size_t row = 0; row < count; ++row) {
    if (predicate.kind == Kind::Compare) {
      out[row] = holds(predicate.op, order(row, predicate.values[0])) ? 1 : 0;
      continue;
    }
    const auto found = std::ranges::partition_point(
        predicate.values, [&](const Value& value) { return order(row, value) > 0; });
    const bool listed = found != predicate.values.end() && order(row, *found) == 0;
    out[row] = listed == (predicate.kind == Kind::In) ? 1 : 0;
  }
}

template <class T, class Key = T>
void test_integers(const Predicate& predicate, const T* values, size_t count, uint8_t* out) {
  if (predicate.kind == Kind::Compare) {
    const Int128 constant = std::get<Int128>(predicate.values[0]);
    if (const auto key = static_cast<Key>(constant); key == constant)
      return compare_each(values, count, predicate.op, key, out);
  }
  test_rows(
      predicate, count,
      [=](size_t row, const Value& value) -> std::weak_ordering {
        return static_cast<Int128>(values[row]) <=> std::get<Int128>(value);
      },
      out);
}

template <class T>
void test_reals(const Predicate& predicate, const T* values, size_t count, uint8_t* out) {
  if (predicate.kind == Kind::Compare && !__builtin_isnan(std::get<double>(predicate.values[0]))) {
    return compare_each(values, count, predicate.op, std::get<double>(predicate.values[0]), out);
  }
  test_rows(
      predicate, count,
      [=](size_t row, const Value& value) { return compare(values[row], std::get<double>(value)); },
      out);
}

/// Equality by a view's length and first four bytes, which rules out most rows without a branch.
void test_view_equality(const Predicate& predicate, const arrow::BinaryViewArray& array,
                        uint8_t* out) {
  const auto& wanted = std::get<std::string>(predicate.values[0]);
  std::array<uint64_t, 2> view{wanted.size(), 0};
  std::memcpy(reinterpret_cast<char*>(view.data()) + 4, wanted.data(),
              std::min<size_t>(wanted.size(), 12));
  const bool is_inline = wanted.size() <= 12;
  const uint8_t flip = predicate.op == Comparison::NotEqual ? 1 : 0;
  const auto* views = reinterpret_cast<const uint8_t*>(array.raw_values());
  const int64_t count = array.length();
  if (is_inline) {
    using Words = std::array<uint64_t, 2>;
    const auto differs = [=](const Words& one) {
      return ((one[0] ^ view[0]) | (one[1] ^ view[1])) != 0;
    };
    return test_each(
        reinterpret_cast<const Words*>(views), count,
        [=](const Words& one) { return differs(one) == (flip == 1); }, out);
  }
  // Rows from one dictionary entry have the same view, so most are settled without their bytes.
  std::optional<uint64_t> known_tail;
  for (int64_t row = 0; row < count; ++row, views += 16) {
    const auto tail = load<uint64_t>(views + 8);
    const bool equal = load<uint64_t>(views) == view[0] &&
                       (tail == known_tail || (array.IsValid(row) && array.GetView(row) == wanted));
    if (equal) known_tail = tail;
    out[row] = static_cast<uint8_t>(equal) ^ flip;
  }
}

void test_strings(const Predicate& predicate, const arrow::Array& array, uint8_t* out) {
  if (arrow::is_binary_view_like(array.type_id()) && predicate.kind == Kind::Compare &&
      predicate.op <= Comparison::NotEqual) {
    return test_view_equality(predicate, static_cast<const arrow::BinaryViewArray&>(array), out);
  }
  test_rows(
      predicate, array.length(),
      [&](size_t index, const Value& value) -> std::weak_ordering {
        const auto row = static_cast<int64_t>(index);
        return (array.IsValid(row) ? bytes_at(array, row) : "") <=>
               std::string_view(std::get<std::string>(value));
      },
      out);
}

/// A byte for each of the array's bits in `bitmap`.
const uint8_t* bytes_of(const uint8_t* bitmap, const arrow::Array& array, Scratch<uint8_t>& bytes) {
  const int64_t skipped = array.offset() % 8;
  unpack_bits(bitmap + (array.offset() / 8), skipped + array.length(),
              bytes.resize(skipped + array.length()));
  return bytes.data() + skipped;
}

void test_values(const Predicate& predicate, const arrow::Array& array, uint8_t* out) {
  const arrow::ArrayData& data = *array.data();
  const auto count = static_cast<size_t>(array.length());
  Scratch<uint8_t> bytes;
  switch (array.type_id()) {
    case arrow::Type::BOOL:
      return test_integers(predicate, bytes_of(data.buffers[1]->data(), array, bytes), count, out);
    case arrow::Type::INT8:
      return test_integers(predicate, data.GetValues<int8_t>(1), count, out);
    case arrow::Type::INT16:
      return test_integers(predicate, data.GetValues<int16_t>(1), count, out);
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
      return test_integers(predicate, data.GetValues<int32_t>(1), count, out);
    case arrow::Type::INT64:
    case arrow::Type::TIMESTAMP:
      return test_integers(predicate, data.GetValues<int64_t>(1), count, out);
    case arrow::Type::DECIMAL128:
      return test_integers<UnalignedInt128, Int128>(predicate, data.GetValues<UnalignedInt128>(1),
                                                    count, out);
    case arrow::Type::FLOAT:
      return test_reals(predicate, data.GetValues<float>(1), count, out);
    case arrow::Type::DOUBLE:
      return test_reals(predicate, data.GetValues<double>(1), count, out);
    default:
      return test_strings(predicate, array, out);
  }
}

DELTAIC_VECTORIZED void combine(Kind kind, const uint8_t* __restrict other, size_t count,
                                uint8_t* __restrict out) {
  if (kind == Kind::And) {
    for (size_t i = 0; i < count; ++i) out[i] &= other[i];
  } else {
    for (size_t i = 0; i < count; ++i) out[i] |= other[i];
  }
}

/// A short list is quicker as one pass for each of its values.
void test_short_list(const Predicate& list, const arrow::Array& array, uint8_t* out) {
  const bool is_in = list.kind == Kind::In;
  const auto count = static_cast<size_t>(array.length());
  std::fill_n(out, count, is_in ? 0 : 1);
  Scratch<uint8_t> other;
  for (const Value& value : list.values) {
    test_values(Predicate::comparison({}, is_in ? Comparison::Equal : Comparison::NotEqual, value),
                array, other.resize(count));
    combine(is_in ? Kind::Or : Kind::And, other.data(), count, out);
  }
}

void test_column(const Predicate& predicate, const ArrayPtr& array, size_t count, uint8_t* out) {
  const bool all_null = array->null_count() == array->length();
  if (predicate.kind == Kind::IsNull || predicate.kind == Kind::IsNotNull || all_null) {
    std::fill_n(out, count, all_null ? 0 : 1);
  } else if (predicate.kind != Kind::Compare && predicate.values.size() <= kLongestShortList) {
    test_short_list(predicate, *array, out);
  } else {
    test_values(predicate, *array, out);
  }
  if (Scratch<uint8_t> valid; !all_null && array->null_count() > 0) {
    combine(Kind::And, bytes_of(array->null_bitmap_data(), *array, valid), count, out);
  }
  if (predicate.kind == Kind::IsNull) {
    for (size_t i = 0; i < count; ++i) out[i] ^= 1U;
  }
}

}  // namespace

void evaluate(const Predicate& predicate, const ColumnLookup& columns, size_t count,
              uint8_t* matches) {
  if (!predicate.column.empty())
    return test_column(predicate, values_at(columns(predicate.column[0]), predicate.column), count,
                       matches);
  std::fill_n(matches, count, predicate.kind == Kind::Or ? 0 : 1);
  Scratch<uint8_t> other;
  for (const Predicate& child : predicate.children) {
    evaluate(child, columns, count, other.resize(count));
    combine(predicate.kind, other.data(), count, matches);
    // With no row left, the remaining columns need not be decoded.
    if (predicate.kind == Kind::And && std::memchr(matches, 1, count) == nullptr) return;
  }
}

void positions_of(std::span<const uint8_t> matches, Scratch<uint32_t>& positions) {
  std::vector<uint64_t> words((matches.size() + 63) / 64);
  pack_bits(matches.data(), matches.size(), reinterpret_cast<uint8_t*>(words.data()));
  positions.clear();
  uint32_t* out = positions.resize(matches.size());
  uint32_t base = 0;
  for (uint64_t word : words) {
    for (; word != 0; word &= word - 1) *out++ = base + std::countr_zero(word);
    base += 64;
  }
  positions.resize(out - positions.data());
}

}  // namespace deltaic
