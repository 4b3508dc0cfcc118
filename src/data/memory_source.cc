#include "data/memory_source.h"

#include <arrow/record_batch.h>

#include <deque>

#include "base/scratch_folder.h"
#include "data/convert.h"
#include "data/table_source.h"
#include "data/table_writer.h"
#include "protocol/schema_change.h"

namespace deltaic {
namespace {

constexpr int64_t kTaskRows = 128 << 10;

class MemorySource final : public Source {
 public:
  explicit MemorySource(BatchStream rows) : schema_(schema_from_arrow(*rows.schema())) {
    require_distinct_names(schema_);
    while (const Batch batch = rows.next()) {
      for (int64_t first = 0; first < batch->num_rows(); first += kTaskRows)
        batches_.push_back(batch->Slice(first, kTaskRows));
      rows_ += batch->num_rows();
    }
  }

  [[nodiscard]] const Schema& schema() const override { return schema_; }
  [[nodiscard]] int64_t estimated_rows() const override { return rows_; }

  [[nodiscard]] ScanTasks scan(const ScanRequest& request) const override {
    const auto conform = [request, schema = schema_](const arrow::RecordBatch& batch) {
      arrow::ArrayVector arrays;
      for (const size_t column : request.columns) {
        arrays.push_back(convert(batch.column(static_cast<int>(column)), schema[column],
                                 {.layout = request.layout}));
      }
      return arrow::RecordBatch::Make(
          to_arrow(select_fields(schema, request.columns), request.layout), batch.num_rows(),
          arrays);
    };
    return {[conform, batches = batches_, next = size_t{0}]() mutable -> BatchIterator {
      if (next == batches.size()) return {};
      return [conform, batch = batches[next++]]() mutable {
        return batch ? conform(*std::exchange(batch, nullptr)) : nullptr;
      };
    }};
  }

 private:
  Schema schema_;
  std::vector<Batch> batches_;
  int64_t rows_ = 0;
};

}  // namespace

SourcePtr make_memory_source(BatchStream rows) {
  return std::make_shared<MemorySource>(std::move(rows));
}

SourcePtr make_replayable_source(BatchStream rows, const Settings& settings) {
  std::deque<Batch> head;
  int64_t bytes = 0;
  for (Batch batch; bytes <= settings.memory_limit / 8 && (batch = rows.next());
       head.push_back(batch))
    bytes += batch_bytes(*batch);
  const auto next = [&] {
    if (head.empty()) return rows.next();
    Batch batch = std::move(head.front());
    head.pop_front();
    return batch;
  };
  if (bytes <= settings.memory_limit / 8) return make_memory_source({rows.schema(), next});

  struct Spilled {
    ScratchFolder folder;
    std::unique_ptr<TableSource> source;
  };
  const auto spilled = std::make_shared<Spilled>();
  const auto store = open_store(spilled->folder.path().native());
  const TableDefinition table(
      {}, {.schema_json = schema_to_json(all_nullable(schema_from_arrow(*rows.schema())))});
  FileSet files(store, table, {});
  write_files([&] { return convert_batch(next(), table.schema); }, files, settings);
  files.keep(true);
  spilled->source = std::make_unique<TableSource>(store, table, files.files());
  return {spilled, spilled->source.get()};
}

}  // namespace deltaic
