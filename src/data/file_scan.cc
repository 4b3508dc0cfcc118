#include "data/file_scan.h"

#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

#include <cstring>

#include "base/fail.h"
#include "base/pending.h"
#include "data/convert.h"
#include "data/file_column.h"
#include "data/key_set.h"
#include "data/row_filter.h"
#include "format/legacy_calendar.h"
#include "format/row_group_filter.h"
#include "protocol/paths.h"

namespace deltaic {
namespace {

constexpr int64_t kBatchRows = 127 << 10;  ///< Its buffers just fit a size of block.
constexpr int64_t kLeastColumnBytes = 16 << 10;
constexpr size_t kFewestColumnsToLeaveOut = 24;

/// Nothing, which stands for all, unless many are not needed.
ColumnChoice columns_needed_by(const ScanRequest& request, const TableDefinition& table) {
  const Schema& schema = table.schema;
  if (request.columns.size() + kFewestColumnsToLeaveOut > schema.size()) return {};
  std::vector<size_t> columns = request.columns;
  for (const auto& [column, keys] : request.keys) columns.push_back(column);
  for (const Predicate* predicate : {&request.filter, &request.hint}) {
    for (const ColumnPath& path : predicate->columns()) columns.push_back(path[0]);
  }
  return choice_of(select_fields(schema, columns), table.mapping);
}

struct PlannedGroup {
  int number;
  int64_t first_row;
  std::vector<RowRange> ranges;
};

class FileScan {
 public:
  FileScan(std::shared_ptr<const ScanContext> context, ScanTask task)
      : context_(std::move(context)),
        table_(*context_->table),
        request_(context_->request),
        task_(std::move(task)),
        data_(*context_->store, table_, task_.file, task_.file_number, context_->needed_columns),
        file_(data_.parquet),
        columns_(table_.schema.size()),
        wholes_(columns_.size()),
        skipping_(task_.all_rows_match ? request_.hint
                                       : Predicate::all_of({request_.filter, request_.hint})) {
    data_.truncates_timestamps = context_->truncate_timestamps;
    file_.guard([&] { prepare(); });
  }

  Batch next() {
    Batch batch;
    file_.guard([&] {
      while (ranges_.empty()) {
        if (!open_next_row_group()) return;
      }
      RowRange& range = ranges_.front();
      const RowSelection rows{range.first, std::min(range.end - range.first, batch_rows_)};
      range.first += rows.count;
      if (range.first == range.end) ranges_.pop_front();
      batch = read(rows);
    });
    return batch;
  }

 private:
  void prepare() {
    const auto open = [&](size_t column) -> FileColumn& {
      if (!columns_[column]) columns_[column] = std::make_unique<FileColumn>(data_, column);
      return *columns_[column];
    };
    for (const size_t column : request_.columns) open(column);
    for (const size_t column : request_.dictionaries) open(column).keeps_dictionary = true;
    for (const auto& [column, keys] : request_.keys) open(column);
    for (const ColumnPath& path : skipping_.columns()) {
      FileColumn& column = open(path[0]);
      column.keeps_dictionary = false;
      const auto* stored =
          column.stored != nullptr ? file_.find(table_.schema, path, table_.mapping) : nullptr;
      const bool has_bounds = stored != nullptr && !has_legacy_calendar(file_, *stored);
      filter_columns_.push_back({path, &field_at(table_.schema, path).type,
                                 has_bounds ? stored : nullptr,
                                 stored != nullptr ? Bounds() : Bounds::exactly(column.constant)});
    }

    plan();
    if (task_.file.deletion_vector)
      deleted_ = load_deleted_rows(*context_->store, *task_.file.deletion_vector);
  }

  /// Chooses the task's row groups and their rows, and has a remote file fetch them.
  void plan() {
    const parquet::FileMetaData& metadata = file_.metadata();
    std::vector<int> numbers;
    int64_t end_row = 0;
    for (int number = 0; number < metadata.num_row_groups(); ++number) {
      const int64_t count = metadata.RowGroup(number)->num_rows();
      if (count <= 0) continue;
      if (count > metadata.num_rows() - end_row)
        fail(ErrorCode::Corrupt, "its row counts disagree");
      const int64_t first_row = std::exchange(end_row, end_row + count);
      if (Int128{first_row + (count / 2)} * task_.part_count / metadata.num_rows() != task_.part)
        continue;
      auto ranges = skipping_.accepts_all()
                        ? std::vector<RowRange>{{0, count}}
                        : candidate_rows(file_, number, skipping_, filter_columns_);
      if (ranges.empty()) continue;
      planned_.push_back({number, first_row, std::move(ranges)});
      numbers.push_back(number);
    }
    std::vector<const parquet::arrow::SchemaField*> fields;
    for (const auto& column : columns_) {
      if (column && column->stored != nullptr) fields.push_back(column->stored);
    }
    file_.prefetch(numbers, fields);
  }

  bool open_next_row_group() {
    if (planned_.empty()) return false;
    const PlannedGroup next = std::move(planned_.front());
    planned_.pop_front();
    file_.release_before(next.number);
    group_first_row_ = next.first_row;
    ranges_.assign(next.ranges.begin(), next.ranges.end());
    const auto group = file_.metadata().RowGroup(next.number);
    const int64_t row_bytes = std::max<int64_t>(group->total_byte_size() / group->num_rows(),
                                                8 * std::ssize(request_.columns)) +
                              1;
    // Every column has a page in memory anyway, and each array has a cost of its own.
    const int64_t least_bytes =
        std::min(kLeastColumnBytes * std::ssize(request_.columns), kLargestBatchBytes);
    const int64_t fitting =
        std::max<int64_t>(std::max(request_.batch_bytes, least_bytes) / row_bytes, 1);
    // In one batch, each column can reuse the memory of the last one's pages.
    batch_rows_ =
        std::min(group->num_rows() < 2 * fitting ? group->num_rows() : fitting, kBatchRows);
    for (const auto& column : columns_) {
      if (column) column->start(next.number, group_first_row_);
    }
    return true;
  }

  Batch read(RowSelection rows) {
    select(rows);
    arrow::ArrayVector arrays(request_.columns.size());
    const auto fill = [&](size_t i) {
      const size_t column = request_.columns[i];
      const ArrayPtr& whole = wholes_[column];
      arrays[i] = whole && rows.size() > 0
                      ? convert(select_rows(whole, rows), table_.schema[column],
                                {.layout = request_.layout})
                      : columns_[column]->read(rows, request_.layout);
      if (ranges_.empty()) columns_[column]->end();
    };
    (request_.helpers != nullptr && rows.size() > 0 ? *request_.helpers : ThreadPool::with(1))
        .for_each(arrays.size(), fill);
    std::ranges::fill(wholes_, nullptr);
    auto schema = context_->output;
    for (int i = 0; !request_.dictionaries.empty() && i < schema->num_fields(); ++i) {
      schema = unwrap(schema->SetField(i, schema->field(i)->WithType(arrays[i]->type())));
    }
    return arrow::RecordBatch::Make(schema, rows.size(), std::move(arrays));
  }

  /// Narrows `rows` to those that are live and pass the filter.
  void select(RowSelection& rows) {
    const auto deleted = deleted_ ? deleted_->within(group_first_row_ + rows.first, rows.count)
                                  : std::vector<uint32_t>();
    if (task_.all_rows_match && deleted.empty() && !task_.only && request_.keys.empty()) return;
    const auto lookup = [&](size_t index) {
      FileColumn& column = *columns_[index];
      if (column.stored == nullptr)
        return convert(column.read(rows, request_.layout), table_.schema[index], {});
      if (!wholes_[index]) wholes_[index] = column.read(rows, Layout::Views);
      return wholes_[index];
    };
    static const Predicate kEverything;
    evaluate(task_.all_rows_match ? kEverything : request_.filter, lookup, rows.count,
             matches_.resize(rows.count));
    for (const auto& [column, keys] : request_.keys) {
      if (std::memchr(matches_.data(), 1, rows.count) != nullptr)
        keys->narrow(*lookup(column), matches_.data());
    }
    for (const uint32_t row : deleted) matches_[row] = 0;
    if (task_.only) {
      for (const uint32_t row : task_.only->within(group_first_row_ + rows.first, rows.count))
        matches_[row] |= 2U;
      for (uint8_t& match : matches_.span()) match = match == 3 ? 1 : 0;
    }
    positions_of(matches_.span(), picked_);
    if (std::cmp_less(picked_.size(), rows.count)) rows.picked = picked_.span();
  }

  std::shared_ptr<const ScanContext> context_;
  const TableDefinition& table_;
  const ScanRequest& request_;
  ScanTask task_;
  DataFile data_;
  const ParquetFile& file_;
  std::vector<std::unique_ptr<FileColumn>> columns_;  ///< Null for those that are not used.
  std::vector<ArrayPtr> wholes_;  ///< The current batch's rows, where the filter has decoded them.
  Predicate skipping_;
  std::vector<FilterColumn> filter_columns_;
  std::unique_ptr<DeletedRows> deleted_;

  std::deque<PlannedGroup> planned_;
  int64_t group_first_row_ = 0;  ///< In the file, as deletion vectors count.

  int64_t batch_rows_ = 0;
  std::deque<RowRange> ranges_;
  Scratch<uint8_t> matches_;
  Scratch<uint32_t> picked_;
};

}  // namespace

ScanContext::ScanContext(std::shared_ptr<Store> table_store,
                         std::shared_ptr<const TableDefinition> definition,
                         ScanRequest scan_request, bool truncates)
    : store(std::move(table_store)),
      table(std::move(definition)),
      request(std::move(scan_request)),
      output(to_arrow(select_fields(table->schema, request.columns), request.layout)),
      needed_columns(columns_needed_by(request, *table)),
      truncate_timestamps(truncates) {}

std::unique_ptr<DeletedRows> load_deleted_rows(const Store& store, const DeletionVector& vector) {
  const auto location = locate(vector);
  if (!location) return std::make_unique<DeletedRows>(vector, "");
  const auto file = store.open(location->path);
  if (!file)
    fail(ErrorCode::Corrupt, "its deletion vector {} is missing", store.locate(location->path));
  const BufferPtr stored =
      unwrap(file->ReadAt(location->offset, location->length), ErrorCode::Corrupt);
  return std::make_unique<DeletedRows>(vector, view_of(*stored));
}

BatchIterator scan_file(std::shared_ptr<const ScanContext> context, ScanTask task) {
  if (context->store->is_remote()) {
    const Pending<std::unique_ptr<FileScan>> scan(
        [context = std::move(context), task = std::move(task)] {
          return std::make_unique<FileScan>(context, task);
        });
    return [scan] { return scan.get()->next(); };
  }
  // The file is opened by the first call, on the thread that runs the task.
  return [context = std::move(context), task = std::move(task),
          scan = std::shared_ptr<FileScan>()]() mutable {
    if (!scan) scan = std::make_shared<FileScan>(context, std::move(task));
    return scan->next();
  };
}

}  // namespace deltaic
