#pragma once

#include <functional>
#include <memory>
#include <optional>

namespace arrow {
class RecordBatch;
class RecordBatchReader;
class Schema;
class Table;
}  // namespace arrow

namespace deltaic {

using Batch = std::shared_ptr<arrow::RecordBatch>;

/// Returns the next batch, or null at the end.
using BatchIterator = std::function<Batch()>;

/// Rows that are read once, by one thread at a time. Destroying a stream stops the work behind it.
class BatchStream {
 public:
  using Progress = std::function<std::optional<double>()>;

  BatchStream(std::shared_ptr<arrow::Schema> schema, BatchIterator batches, Progress progress = {});

  // Implicit, so that Arrow data can be passed wherever a stream is wanted.
  BatchStream(const std::shared_ptr<arrow::RecordBatchReader>& reader);
  BatchStream(const std::shared_ptr<arrow::Table>& table);
  BatchStream(const Batch& batch);

  BatchStream(BatchStream&&) = default;
  BatchStream& operator=(BatchStream&&) = default;
  BatchStream(const BatchStream&) = delete;
  BatchStream& operator=(const BatchStream&) = delete;
  ~BatchStream() = default;

  [[nodiscard]] const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }

  /// The next batch, or null at the end. After a failure every call throws that failure again.
  Batch next();

  /// How much of the work is done, from 0 to 1, if that is known.
  [[nodiscard]] std::optional<double> progress() const;

  /// Reads the remaining rows into memory.
  std::shared_ptr<arrow::Table> to_table();

  /// Hands the remaining rows to Arrow, whose reader reports a failure as a status.
  std::shared_ptr<arrow::RecordBatchReader> into_reader() &&;

 private:
  std::shared_ptr<arrow::Schema> schema_;
  BatchIterator batches_;
  Progress progress_;
  std::exception_ptr failure_;
};

}  // namespace deltaic
