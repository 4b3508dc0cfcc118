#pragma once

// Small conveniences over Arrow: exceptions for statuses, and buffers.

#include <arrow/buffer.h>
#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <memory>
#include <span>
#include <string_view>

#include "base/memory_pool.h"
#include "deltaic/error.h"

namespace arrow::compute {
class CastOptions;
}

namespace deltaic {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using BufferPtr = std::shared_ptr<arrow::Buffer>;
using ArrowType = std::shared_ptr<arrow::DataType>;

[[noreturn]] void throw_status(const arrow::Status& status, ErrorCode code);

/// Wraps an error so that `check` throws it again, code and all, on the far side of Arrow.
arrow::Status to_status(const Error& error);

inline void check(const arrow::Status& status, ErrorCode code = ErrorCode::InvalidInput) {
  if (!status.ok()) throw_status(status, code);
}

template <class T>
T unwrap(arrow::Result<T> result, ErrorCode code = ErrorCode::InvalidInput) {
  check(result.status(), code);
  return std::move(result).ValueUnsafe();
}

/// Uninitialised memory.
BufferPtr allocate(int64_t bytes);

inline std::string_view view_of(const arrow::Buffer& buffer) {
  return {buffer.data_as<char>(), static_cast<size_t>(buffer.size())};
}

/// About how much memory the batch's own rows take, even if it is a slice of a larger one.
int64_t batch_bytes(const arrow::RecordBatch& batch);

/// Arrow's cast, with memory from Deltaic's pool.
arrow::Result<ArrayPtr> cast_array(const arrow::Array& array, const ArrowType& type,
                                   const arrow::compute::CastOptions& options);

/// The rows of `array` at `indexes`, an array of integers.
ArrayPtr take(const ArrayPtr& array, const ArrayPtr& indexes);

ArrayPtr take(const ArrayPtr& array, std::span<const uint32_t> indexes);

/// The array's null bitmap, shifted so that it starts at bit 0.
BufferPtr own_validity(const arrow::Array& array);

}  // namespace deltaic
