#include "data/spill.h"

#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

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

void Spill::write(size_t bucket, std::span<const RowSlice> slices) {
  // The rows of each source batch are taken at once, however many partitions they belong to.
  std::vector<std::pair<const arrow::RecordBatch*, std::vector<uint32_t>>> by_batch;
  for (const RowSlice& slice : slices) {
    auto entry =
        std::ranges::find(by_batch, slice.batch.get(), [](const auto& item) { return item.first; });
    if (entry == by_batch.end()) entry = by_batch.insert(entry, {slice.batch.get(), {}});
    for (size_t i = 0; i < slice.rows.count; ++i)
      entry->second.push_back(static_cast<uint32_t>(slice.rows[i]));
  }
  const auto schema = to_arrow(schema_, Layout::Offsets);
  for (const auto& [batch, rows] : by_batch) {
    const auto indexes =
        std::make_shared<arrow::UInt32Array>(rows.size(), arrow::Buffer::Wrap(rows));
    arrow::ArrayVector columns;
    for (const Field& field : schema_) {
      // Views would drag along every string of their batch.
      columns.push_back(convert(take(batch->column(static_cast<int>(columns.size())), indexes),
                                field, {.layout = Layout::Offsets}));
    }
    if (!writers_[bucket]) {
      const auto file =
          unwrap(arrow::io::FileOutputStream::Open(path_of(bucket)), ErrorCode::Storage);
      writers_[bucket] = unwrap(arrow::ipc::MakeStreamWriter(file, schema), ErrorCode::Storage);
    }
    check_spill(writers_[bucket]->WriteRecordBatch(
        *arrow::RecordBatch::Make(schema, std::ssize(rows), columns)));
  }
}

BatchIterator Spill::drain(size_t bucket) {
  if (!writers_[bucket]) return [] { return Batch(); };
  check_spill(std::exchange(writers_[bucket], nullptr)->Close());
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

}  // namespace deltaic
