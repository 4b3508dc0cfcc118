#include "python/capsules.h"

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>

#include <deque>

#include "api/text_output.h"
#include "base/arrow.h"

namespace deltaic::python {
namespace {

constexpr auto kSchemaName = "arrow_schema";
constexpr auto kStreamName = "arrow_array_stream";

template <class T>
T* content_of(const nb::capsule& capsule, const char* name) {
  void* content = PyCapsule_GetPointer(capsule.ptr(), name);
  if (content == nullptr) throw nb::python_error();
  return static_cast<T*>(content);
}

template <class T>
nb::capsule new_capsule(const char* name) {
  return {new T{}, name, [](void* pointer) noexcept {
            const std::unique_ptr<T> content(static_cast<T*>(pointer));
            if (content->release != nullptr) content->release(content.get());
          }};
}

/// Some batches again, and then the rest of the stream that they came from.
BatchStream replay(std::deque<Batch> batches, BatchStream rest) {
  const auto tail = std::make_shared<BatchStream>(std::move(rest));
  return {tail->schema(), [batches = std::move(batches), tail]() mutable {
            if (batches.empty()) return tail->next();
            Batch batch = std::move(batches.front());
            batches.pop_front();
            return batch;
          }};
}

/// Lets `look` read some of the rows, which stay in the stream.
template <class Look>
auto peek(BatchStream& rows, Look look, int64_t max_rows, size_t max_width) {
  std::deque<Batch> seen;
  BatchStream watched(rows.schema(), [&] {
    Batch batch = rows.next();
    if (batch) seen.push_back(batch);
    return batch;
  });
  auto result = look(watched, max_rows, max_width);
  rows = replay(std::move(seen), std::move(rows));
  return result;
}

}  // namespace

std::shared_ptr<arrow::Schema> import_schema(const nb::capsule& schema) {
  return unwrap(arrow::ImportSchema(content_of<ArrowSchema>(schema, kSchemaName)),
                ErrorCode::SchemaMismatch);
}

nb::capsule export_schema(const arrow::Schema& schema) {
  nb::capsule capsule = new_capsule<ArrowSchema>(kSchemaName);
  check(arrow::ExportSchema(schema, content_of<ArrowSchema>(capsule, kSchemaName)));
  return capsule;
}

std::unique_ptr<Stream> Stream::import(const nb::capsule& stream) {
  return std::make_unique<Stream>(
      unwrap(arrow::ImportRecordBatchReader(content_of<ArrowArrayStream>(stream, kStreamName))));
}

BatchStream Stream::take() {
  if (!rows_)
    throw Error(ErrorCode::InvalidArgument,
                "This result has been read, or is being read. Run the scan or query again");
  BatchStream rows = *std::move(rows_);
  rows_.reset();
  return rows;
}

template <class Use>
auto Stream::borrow(Use use) {
  struct Loan {
    BatchStream rows;
    std::optional<BatchStream>& home;
    ~Loan() { home = std::move(rows); }
  } loan{take(), rows_};
  const Unlocked unlocked;
  return use(loan.rows);
}

nb::capsule Stream::export_stream() {
  nb::capsule capsule = new_capsule<ArrowArrayStream>(kStreamName);
  check(arrow::ExportRecordBatchReader(take().into_reader(),
                                       content_of<ArrowArrayStream>(capsule, kStreamName)));
  return capsule;
}

std::unique_ptr<Stream> Stream::next() {
  const Batch batch = borrow([](BatchStream& rows) { return rows.next(); });
  return batch ? std::make_unique<Stream>(batch) : nullptr;
}

void Stream::buffer() {
  borrow([](BatchStream& rows) {
    std::deque<Batch> batches;
    while (Batch batch = rows.next()) batches.push_back(std::move(batch));
    rows = replay(std::move(batches), std::move(rows));
  });
}

std::string Stream::draw(int64_t max_rows, size_t max_width) {
  return borrow([&](BatchStream& rows) { return peek(rows, draw_table, max_rows, max_width); });
}

std::pair<std::vector<std::vector<std::string>>, bool> Stream::preview(int64_t max_rows,
                                                                       size_t max_width) {
  Preview shown =
      borrow([&](BatchStream& rows) { return peek(rows, preview_rows, max_rows, max_width); });
  return {std::move(shown.lines), shown.has_more};
}

}  // namespace deltaic::python
