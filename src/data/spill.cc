#include "data/spill.h"

#include <arrow/array.h>
#include <arrow/io/buffered.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "base/thread_pool.h"
#include "data/convert.h"

namespace deltaic {
namespace {

void check_spill(const arrow::Status& status) {
  if (!status.ok()) {
    throw_status(
        status.WithMessage("Cannot spill to the temporary folder (TMPDIR): ", status.message()),
        ErrorCode::Storage);
  }
}

}  // namespace

std::string Spill::path_of(size_t bucket) const { return folder_.path() / std::to_string(bucket); }

void Spill::write(size_t bucket, const arrow::RecordBatch& rows) {
  constexpr int64_t kBufferBytes = 64 << 10;
  auto& [file, writer] = buckets_[bucket];
  if (!writer) {
    file = unwrap(arrow::io::BufferedOutputStream::Create(
        kBufferBytes, memory_pool(),
        unwrap(arrow::io::FileOutputStream::Open(path_of(bucket)), ErrorCode::Storage)));
    writer = unwrap(arrow::ipc::MakeStreamWriter(file, rows.schema()), ErrorCode::Storage);
  }
  check_spill(writer->WriteRecordBatch(rows));
}

BatchIterator Spill::drain(size_t bucket) {
  const Bucket ended = std::exchange(buckets_[bucket], {});
  if (!ended.writer) return [] { return Batch(); };
  check_spill(ended.writer->Close());
  check_spill(ended.file->Close());
  const auto file =
      unwrap(arrow::io::ReadableFile::Open(path_of(bucket), memory_pool()), ErrorCode::Storage);
  std::filesystem::remove(path_of(bucket));
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  options.memory_pool = memory_pool();
  const auto reader =
      unwrap(arrow::ipc::RecordBatchStreamReader::Open(file, options), ErrorCode::Storage);
  return [reader] { return unwrap(reader->Next(), ErrorCode::Storage); };
}

Batch detached_rows(const arrow::RecordBatch& batch, const Schema& schema,
                    std::span<const uint32_t> rows, ThreadPool& pool) {
  arrow::ArrayVector columns(schema.size());
  pool.for_each(columns.size(), [&](size_t i) {
    columns[i] = convert(take(batch.column(static_cast<int>(i)), rows), schema[i],
                         {.layout = Layout::Offsets});
  });
  return batch_of(schema, std::ssize(rows), std::move(columns));
}

}  // namespace deltaic
