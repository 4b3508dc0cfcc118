#include "deltaic/batch_stream.h"

#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "base/arrow.h"
#include "base/interrupt.h"

namespace deltaic {
namespace {

class StreamReader final : public arrow::RecordBatchReader {
 public:
  explicit StreamReader(BatchStream stream) : stream_(std::move(stream)) {}

  [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const override { return stream_.schema(); }

  arrow::Status ReadNext(Batch* batch) override {
    try {
      *batch = stream_.next();
      return arrow::Status::OK();
    } catch (const Error& error) {
      return to_status(error);
    } catch (const std::exception& error) {
      return arrow::Status::UnknownError(error.what());
    }
  }

 private:
  BatchStream stream_;
};

}  // namespace

BatchStream::BatchStream(std::shared_ptr<arrow::Schema> schema, BatchIterator batches,
                         Progress progress)
    : schema_(std::move(schema)), batches_(std::move(batches)), progress_(std::move(progress)) {}

BatchStream::BatchStream(const std::shared_ptr<arrow::RecordBatchReader>& reader)
    : BatchStream(reader->schema(), [reader] { return unwrap(reader->Next()); }) {}

BatchStream::BatchStream(const std::shared_ptr<arrow::Table>& table)
    : BatchStream(std::shared_ptr<arrow::RecordBatchReader>(
          std::make_shared<arrow::TableBatchReader>(table))) {}

BatchStream::BatchStream(const Batch& batch)
    : BatchStream(batch->schema(),
                  [rest = batch]() mutable { return std::exchange(rest, nullptr); }) {}

Batch BatchStream::next() {
  if (failure_) std::rethrow_exception(failure_);
  if (!batches_) return nullptr;
  try {
    check_interrupt();
    Batch batch = batches_();
    if (!batch) batches_ = nullptr;
    return batch;
  } catch (...) {
    failure_ = std::current_exception();
    batches_ = nullptr;
    throw;
  }
}

std::optional<double> BatchStream::progress() const {
  return progress_ ? progress_() : std::nullopt;
}

std::shared_ptr<arrow::Table> BatchStream::to_table() {
  std::vector<Batch> batches;
  while (Batch batch = next()) batches.push_back(std::move(batch));
  return unwrap(arrow::Table::FromRecordBatches(schema_, batches));
}

std::shared_ptr<arrow::RecordBatchReader> BatchStream::into_reader() && {
  return std::make_shared<StreamReader>(std::move(*this));
}

}  // namespace deltaic
