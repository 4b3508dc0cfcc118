#include "base/arrow.h"

#include <arrow/array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/compute/exec.h>
#include <arrow/record_batch.h>
#include <arrow/util/bitmap_ops.h>
#include <arrow/util/io_util.h>

#include <system_error>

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

/// Arrow's kernels do not take views, but they can move the views' own sixteen bytes.
std::shared_ptr<arrow::ArrayData> views_as_bytes(const arrow::ArrayData& data) {
  auto result = data.Copy();
  const arrow::Type::type id = data.type->id();
  if (arrow::is_binary_view_like(id)) {
    result->type = arrow::fixed_size_binary(sizeof(arrow::BinaryViewType::c_type));
    result->buffers.resize(2);
  }
  arrow::FieldVector fields = data.type->fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    result->child_data[i] = views_as_bytes(*data.child_data[i]);
    fields[i] = fields[i]->WithType(result->child_data[i]->type);
  }
  if (id == arrow::Type::STRUCT) result->type = arrow::struct_(fields);
  if (id == arrow::Type::LIST || id == arrow::Type::MAP) result->type = arrow::list(fields[0]);
  if (id == arrow::Type::LARGE_LIST) result->type = arrow::large_list(fields[0]);
  return result;
}

std::shared_ptr<arrow::ArrayData> bytes_as_views(const arrow::ArrayData& data,
                                                 const arrow::ArrayData& original) {
  auto result = data.Copy();
  result->type = original.type;
  if (arrow::is_binary_view_like(original.type->id())) {
    result->buffers.insert(result->buffers.end(), original.buffers.begin() + 2,
                           original.buffers.end());
  }
  for (size_t i = 0; i < data.child_data.size(); ++i) {
    result->child_data[i] = bytes_as_views(*data.child_data[i], *original.child_data[i]);
  }
  return result;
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
  std::string message = status.message();
  if (const int cause = arrow::internal::ErrnoFromStatus(status); cause != 0)
    message += ": " + std::generic_category().message(cause);
  throw Error(detail != nullptr ? detail->code() : code, message);
}

arrow::Status to_status(const Error& error) {
  return {arrow::StatusCode::IOError, error.what(), std::make_shared<ErrorDetail>(error.code())};
}

BufferPtr allocate(int64_t bytes) { return unwrap(arrow::AllocateBuffer(bytes, memory_pool())); }

ArrayPtr take(const ArrayPtr& array, const ArrayPtr& indexes) {
  const ArrayPtr plain = arrow::MakeArray(views_as_bytes(*array->data()));
  arrow::compute::ExecContext context(memory_pool());
  const auto taken =
      unwrap(arrow::compute::Take(*plain, *indexes, arrow::compute::TakeOptions(), &context))
          ->data();
  return arrow::MakeArray(bytes_as_views(*taken, *array->data()));
}

arrow::Result<ArrayPtr> cast_array(const arrow::Array& array, const ArrowType& type,
                                   const arrow::compute::CastOptions& options) {
  arrow::compute::ExecContext context(memory_pool());
  return arrow::compute::Cast(array, type, options, &context);
}

BufferPtr own_validity(const arrow::Array& array) {
  if (array.null_count() == 0) return nullptr;
  if (array.offset() == 0) return array.null_bitmap();
  return unwrap(arrow::internal::CopyBitmap(memory_pool(), array.null_bitmap_data(), array.offset(),
                                            array.length()));
}

ArrayPtr take(const ArrayPtr& array, std::span<const uint32_t> indexes) {
  if (indexes.empty()) return array->Slice(0, 0);
  return take(array, std::make_shared<arrow::UInt32Array>(
                         indexes.size(), arrow::Buffer::Wrap(indexes.data(), indexes.size())));
}

}  // namespace deltaic
