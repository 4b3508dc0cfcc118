#include "base/arrow.h"

#include <arrow/array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/record_batch.h>

namespace deltaic {
namespace {

class ErrorDetail final : public arrow::StatusDetail {
 public:
  explicit ErrorDetail(ErrorCode code) : code_(code) {}
  [[nodiscard]] const char* type_id() const override { return "deltaic"; }
  [[nodiscard]] std::string ToString() const override { return "raised by Deltaic"; }
  [[nodiscard]] ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

/// What an array costs apart from its values, which matters in a stream of tiny batches.
constexpr int64_t kArrayOverheadBytes = 400;

template <class Offset>
std::pair<int64_t, int64_t> item_range(const arrow::ArrayData& data, int64_t first, int64_t count) {
  const auto* offsets = data.GetValues<Offset>(1);
  return {offsets[first], offsets[first + count] - offsets[first]};
}

int64_t bytes_of(const arrow::ArrayData& data, int64_t first, int64_t count) {
  const arrow::Type::type id = data.type->id();
  if (count == 0) return 0;
  if (arrow::is_binary_view_like(id)) {
    constexpr int64_t kSamples = 512;
    const auto* views = data.GetValues<arrow::BinaryViewType::c_type>(1) + first;
    const int64_t stride = (count / kSamples) | 1;
    int64_t sampled = 0;
    for (int64_t i = 0; i < count; i += stride)
      sampled += views[i].is_inline() ? 0 : views[i].size();
    return (16 * count) + (sampled * stride);
  }
  if (arrow::is_binary_like(id))
    return (4 * count) + item_range<int32_t>(data, first, count).second;
  if (arrow::is_large_binary_like(id))
    return (8 * count) + item_range<int64_t>(data, first, count).second;
  if (id == arrow::Type::LIST || id == arrow::Type::MAP) {
    const auto [first_item, items] = item_range<int32_t>(data, first, count);
    return (4 * count) + bytes_of(*data.child_data[0], first_item, items);
  }
  int64_t bytes = count * std::max(data.type->byte_width(), 0);
  if (id != arrow::Type::STRUCT) return bytes;
  for (const auto& child : data.child_data) bytes += bytes_of(*child, data.offset + first, count);
  return bytes;
}

}  // namespace

int64_t batch_bytes(const arrow::RecordBatch& batch) {
  int64_t bytes = 0;
  for (const auto& column : batch.column_data())
    bytes += kArrayOverheadBytes + bytes_of(*column, 0, column->length);
  return bytes;
}

void throw_status(const arrow::Status& status, ErrorCode code) {
  if (status.IsOutOfMemory()) throw std::bad_alloc();
  const auto* detail = dynamic_cast<const ErrorDetail*>(status.detail().get());
  throw Error(detail != nullptr ? detail->code() : code, status.message());
}

arrow::Status to_status(const Error& error) {
  return {arrow::StatusCode::IOError, error.what(), std::make_shared<ErrorDetail>(error.code())};
}

BufferPtr allocate(int64_t bytes) { return unwrap(arrow::AllocateBuffer(bytes)); }

ArrayPtr take(const ArrayPtr& array, const ArrayPtr& indexes) {
  return unwrap(arrow::compute::Take(*array, *indexes));
}

}  // namespace deltaic
