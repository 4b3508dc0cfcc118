#include "data/string_offsets.h"

#include <arrow/array.h>

#include <cstdint>
#include <cstring>
#include <span>

#include "base/scratch.h"

namespace deltaic {

ArrayPtr with_offsets(const arrow::Array& views, const ArrowType& type) {
  constexpr int32_t kStep = 32;
  const arrow::ArrayData& data = *views.data();
  const std::span all(data.GetValues<arrow::BinaryViewType::c_type>(1), data.length);
  const bool has_nulls = views.null_count() > 0;
  const BufferPtr offset_buffer = allocate(4 * (data.length + 1));
  auto* offsets = offset_buffer->mutable_data_as<int32_t>();
  int64_t total = offsets[0] = 0;
  for (int64_t row = 0; row < data.length; ++row) {
    total += has_nulls && views.IsNull(row) ? 0 : all[row].size();
    offsets[row + 1] = static_cast<int32_t>(total);
  }
  if (!std::in_range<int32_t>(total)) return nullptr;
  const BufferPtr bytes = allocate(total + static_cast<int64_t>(kSlack));
  uint8_t* out = bytes->mutable_data();
  for (int64_t row = 0; row < data.length; ++row) {
    // A copy of a fixed size needs no call.
    const int32_t size = offsets[row + 1] - offsets[row];
    if (size <= arrow::BinaryViewType::kInlineSize) {
      std::memcpy(out + offsets[row], all[row].inlined.data.data(),
                  arrow::BinaryViewType::kInlineSize);
      continue;
    }
    const arrow::Buffer& from = *data.buffers[2 + all[row].ref.buffer_index];
    const int64_t start = all[row].ref.offset;
    if (size <= kStep && start + kStep <= from.size()) {
      std::memcpy(out + offsets[row], from.data() + start, kStep);
    } else {
      std::memcpy(out + offsets[row], from.data() + start, size);
    }
  }
  return arrow::MakeArray(arrow::ArrayData::Make(
      type, data.length, {own_validity(views), offset_buffer, arrow::SliceBuffer(bytes, 0, total)},
      views.null_count()));
}

}  // namespace deltaic
