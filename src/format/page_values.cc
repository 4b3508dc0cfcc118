#include "format/page_values.h"

#include "base/text.h"

namespace deltaic {
namespace {

constexpr size_t kMaxPageBytes = size_t{1700} << 20U;

/// A string in an Arrow buffer, which may be read up to `limit`.
struct Located {
  const uint8_t* data;
  size_t size;
  const uint8_t* limit;
};

template <class Offset>
auto offset_locator(const arrow::ArrayData& array) {
  const auto* offsets = array.GetValues<Offset>(1);
  const auto* data = array.GetValues<uint8_t>(2, 0);
  const uint8_t* limit = data + offsets[array.length];
  return [=](size_t row) {
    return Located{data + offsets[row], static_cast<size_t>(offsets[row + 1] - offsets[row]),
                   limit};
  };
}

auto view_locator(const arrow::ArrayData& array) {
  const auto* views = array.GetValues<arrow::BinaryViewType::c_type>(1);
  const auto* limit = reinterpret_cast<const uint8_t*>(views + array.length);
  const BufferPtr* buffers = array.buffers.data() + 2;
  return [=](size_t row) {
    const auto& view = views[row];
    const auto size = static_cast<size_t>(view.size());
    if (view.is_inline()) return Located{view.inlined.data.data(), size, limit};
    const arrow::Buffer& buffer = *buffers[view.ref.buffer_index];
    return Located{buffer.data() + view.ref.offset, size, buffer.data() + buffer.size()};
  };
}

}  // namespace

template <class Locate>
void StringValues::gather_with(const Positions& positions, Locate locate) {
  const Positions rows = positions;
  size_t total = 0;
  for (size_t i = 0; i < rows.count; ++i) total += 4 + locate(rows[i]).size;
  size_t at = bytes_.size();
  if (at + total > kMaxPageBytes) {
    fail(ErrorCode::InvalidInput,
         "Neighbouring strings exceed the 1.6 GB that a Parquet page can hold");
  }
  uint8_t* bytes = bytes_.resize(at + total);
  uint32_t* starts = starts_.extend(rows.count);
  for (size_t i = 0; i < rows.count; ++i) {
    const Located text = locate(rows[i]);
    starts[i] = static_cast<uint32_t>(at);
    store(bytes + at, static_cast<uint32_t>(text.size));
    // A copy of a fixed size needs no call and no branch on the length.
    const auto readable = static_cast<size_t>(text.limit - text.data);
    if (text.size <= 32 && readable >= 32) {
      std::memcpy(bytes + at + 4, text.data, 32);
    } else if (text.size > 0) {
      std::memcpy(bytes + at + 4, text.data, text.size);
    }
    at += 4 + text.size;
  }
}

void StringValues::gather(const LeafValues& from) {
  if (from.positions.count == 0) return;
  const arrow::Type::type id = from.array->type->id();
  if (arrow::is_binary_view_like(id)) {
    gather_with(from.positions, view_locator(*from.array));
  } else if (arrow::is_large_binary_like(id)) {
    gather_with(from.positions, offset_locator<int64_t>(*from.array));
  } else {
    gather_with(from.positions, offset_locator<int32_t>(*from.array));
  }
}

bool StringValues::is_utf8() const {
  // Lengths below 128 are text too, so a page of short strings is checked in one go. A longer
  // length could complete the character that a string leaves open.
  const std::string_view all(reinterpret_cast<const char*>(bytes_.data()), bytes_.size());
  uint32_t widest = 0;
  for (size_t i = 1; i < size(); ++i) widest = std::max(widest, starts_[i] - starts_[i - 1]);
  if (size() == 0 || (widest < 128 && (*this)[size() - 1].size() < 128)) return is_valid_utf8(all);
  for (size_t i = 0; i < size(); ++i) {
    if (!is_valid_utf8((*this)[i])) return false;
  }
  return true;
}

ColumnStatistics StringValues::bounds() const {
  if (size() == 0) return {};
  // The first eight bytes, as a number, settle nearly every comparison.
  const auto key_of = [](Item value) { return __builtin_bswap64(word_at(value, 0)); };
  Item low = (*this)[0];
  Item high = low;
  uint64_t low_key = key_of(low);
  uint64_t high_key = low_key;
  for (size_t i = 1; i < size(); ++i) {
    const Item value = (*this)[i];
    const uint64_t key = key_of(value);
    if (key <= low_key && (key < low_key || value < low)) {
      low = value;
      low_key = key;
    } else if (key >= high_key && (key > high_key || value > high)) {
      high = value;
      high_key = key;
    }
  }
  return {std::string(low), std::string(high)};
}

}  // namespace deltaic
