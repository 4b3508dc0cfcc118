#pragma once

#include "base/scratch_folder.h"
#include "format/shredder.h"

namespace arrow::ipc {
class RecordBatchWriter;
}

namespace deltaic {

/// Rows set aside in temporary files, a file for each bucket.
class Spill {
 public:
  static constexpr size_t kBuckets = 64;

  /// The schema must outlive the spill.
  explicit Spill(const Schema& schema) : schema_(schema), writers_(kBuckets) {}

  /// Different buckets may be written in parallel.
  void write(size_t bucket, std::span<const RowSlice> slices);

  /// Ends the bucket and reads it back. The space is freed with the iterator.
  BatchIterator drain(size_t bucket);

 private:
  [[nodiscard]] std::string path_of(size_t bucket) const;

  const Schema& schema_;
  ScratchFolder folder_;
  std::vector<std::shared_ptr<arrow::ipc::RecordBatchWriter>> writers_;
};

}  // namespace deltaic
