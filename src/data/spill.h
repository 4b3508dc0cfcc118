#pragma once

#include "base/scratch_folder.h"
#include "deltaic/batch_stream.h"
#include "protocol/schema.h"

namespace arrow::io {
class OutputStream;
}
namespace arrow::ipc {
class RecordBatchWriter;
}

namespace deltaic {

class ThreadPool;

/// Rows set aside in temporary files, a file for each bucket.
class Spill {
 public:
  explicit Spill(size_t buckets) : buckets_(buckets) {}

  /// All batches have one schema. Different buckets may be written in parallel.
  void write(size_t bucket, const arrow::RecordBatch& rows);

  /// Ends the bucket and reads it back. The space is freed with the iterator.
  BatchIterator drain(size_t bucket);

 private:
  [[nodiscard]] std::string path_of(size_t bucket) const;

  struct Bucket {
    std::shared_ptr<arrow::io::OutputStream> file;
    std::shared_ptr<arrow::ipc::RecordBatchWriter> writer;
  };
  ScratchFolder folder_;
  std::vector<Bucket> buckets_;
};

/// A copy of some rows of a batch that has `schema`, which shares no string with it. Views would
/// drag along every string of their batch.
Batch detached_rows(const arrow::RecordBatch& batch, const Schema& schema,
                    std::span<const uint32_t> rows, ThreadPool& pool);

}  // namespace deltaic
