#include "data/file_scan.h"

#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

#include "base/fail.h"
#include "data/convert.h"
#include "data/row_filter.h"
#include "format/row_group_filter.h"
#include "protocol/paths.h"

namespace deltaic {
namespace {

constexpr int64_t kBatchRows = 128 << 10;
constexpr int64_t kBatchBytes = 32 << 20;

class FileScan {
 public:
  FileScan(std::shared_ptr<const ScanContext> context, ScanTask task)
      : context_(std::move(context)),
        table_(*context_->table),
        request_(context_->request),
        task_(std::move(task)),
        file_(*context_->store, decode_path(task_.file.path)),
        columns_(table_.schema.size()) {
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
  /// A column of the table in this file. Where it is not stored, every row has `constant`.
  struct Column {
    const parquet::arrow::SchemaField* stored = nullptr;
    std::optional<Value> constant;
    std::unique_ptr<ColumnReader> reader;
    bool keeps_dictionary = false;
    ArrayPtr repeated;  ///< A run of the constant, to slice.
    ArrayPtr whole;     ///< The current batch's rows, if the filter has decoded them.
  };

  void prepare() {
    std::vector<size_t> used = request_.columns;
    const std::vector<ColumnPath> filtered =
        task_.all_rows_match ? std::vector<ColumnPath>() : request_.filter.columns();
    for (const ColumnPath& path : filtered) used.push_back(path[0]);
    for (const size_t column : used) {
      if (table_.is_partition_column(column)) {
        columns_[column].constant = table_.partition_value(task_.file, column);
      } else if (table_.schema[column].type.id != TypeId::Void) {
        columns_[column].stored = file_.find(table_.schema, {column}, table_.mapping);
      }
    }
    for (const size_t column : request_.dictionaries) columns_[column].keeps_dictionary = true;
    for (const ColumnPath& path : filtered) {
      Column& column = columns_[path[0]];
      column.keeps_dictionary = false;
      const auto* stored =
          column.stored != nullptr ? file_.find(table_.schema, path, table_.mapping) : nullptr;
      filter_columns_.push_back({path, &field_at(table_.schema, path).type, stored,
                                 stored != nullptr ? Bounds() : Bounds::exactly(column.constant)});
    }
    if (task_.file.deletion_vector)
      deleted_ = load_deleted_rows(*context_->store, *task_.file.deletion_vector);
  }

  bool open_next_row_group() {
    const parquet::FileMetaData& metadata = file_.metadata();
    if (++row_group_ >= metadata.num_row_groups()) return false;
    const auto group = metadata.RowGroup(row_group_);
    group_first_row_ = std::exchange(group_end_row_, group_end_row_ + group->num_rows());
    if (group->num_rows() <= 0) return true;
    if (group_end_row_ > metadata.num_rows()) fail(ErrorCode::Corrupt, "its row counts disagree");
    const Int128 middle = group_first_row_ + (group->num_rows() / 2);
    if (middle * task_.part_count / metadata.num_rows() != task_.part) return true;

    if (task_.all_rows_match) {
      ranges_ = {{0, group->num_rows()}};
    } else {
      const auto candidates = candidate_rows(file_, row_group_, request_.filter, filter_columns_);
      ranges_.assign(candidates.begin(), candidates.end());
    }
    const int64_t row_bytes = std::max<int64_t>(group->total_byte_size() / group->num_rows(), 1);
    batch_rows_ = std::clamp<int64_t>(kBatchBytes / row_bytes, 1, kBatchRows);
    for (Column& column : columns_) column.reader = nullptr;
    return true;
  }

  Batch read(RowSelection rows) {
    select(rows);
    arrow::ArrayVector arrays(request_.columns.size());
    const auto fill = [&](size_t i) {
      const size_t column = request_.columns[i];
      const ArrayPtr& whole = columns_[column].whole;
      arrays[i] = whole && rows.size() > 0
                      ? convert(select_rows(whole, rows), table_.schema[column],
                                {.layout = request_.layout})
                      : read_column(column, rows, request_.layout);
    };
    (request_.helpers != nullptr && rows.size() > 0 ? *request_.helpers : ThreadPool::with(1))
        .for_each(arrays.size(), fill);
    for (Column& column : columns_) column.whole = nullptr;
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
    if (task_.all_rows_match && deleted.empty()) return;
    const auto lookup = [&](size_t index) {
      Column& column = columns_[index];
      if (column.stored == nullptr)
        return convert(read_column(index, rows, request_.layout), table_.schema[index], {});
      if (!column.whole) column.whole = read_column(index, rows, Layout::Views);
      return column.whole;
    };
    static const Predicate kEverything;
    evaluate(task_.all_rows_match ? kEverything : request_.filter, lookup, rows.count,
             matches_.resize(rows.count));
    for (const uint32_t row : deleted) matches_[row] = 0;
    positions_of(matches_.span(), picked_);
    if (std::cmp_less(picked_.size(), rows.count)) rows.picked = picked_.span();
  }

  ArrayPtr read_column(size_t index, const RowSelection& rows, Layout layout) {
    Column& column = columns_[index];
    const Field& field = table_.schema[index];
    if (column.stored == nullptr || rows.size() == 0) {
      if (!column.repeated || column.repeated->length() < rows.size()) {
        column.repeated = repeat(column, field, rows.size());
      }
      return column.repeated->Slice(0, rows.size());
    }
    if (!column.reader)
      column.reader = file_.read_column(row_group_, *column.stored,
                                        {column.keeps_dictionary, layout == Layout::Compact});
    ArrayPtr stored = column.reader->read(rows);
    if (stored->type_id() == arrow::Type::DICTIONARY) return stored;
    return convert(stored, field, {table_.mapping, layout, context_->truncate_timestamps});
  }

  [[nodiscard]] ArrayPtr repeat(const Column& column, const Field& field, int64_t count) const {
    const std::optional<Value>& value = column.constant;
    if (!value) return unwrap(arrow::MakeArrayOfNull(to_arrow(field.type, request_.layout), count));
    const ArrayPtr one =
        convert(make_array(field.type, {&value, 1}), field, {.layout = request_.layout});
    const auto zeros = std::make_shared<arrow::Int32Array>(
        count, arrow::Buffer::FromVector(std::vector<int32_t>(count)));
    return column.keeps_dictionary ? unwrap(arrow::DictionaryArray::FromArrays(zeros, one))
                                   : take(one, zeros);
  }

  std::shared_ptr<const ScanContext> context_;
  const TableDefinition& table_;
  const ScanRequest& request_;
  ScanTask task_;
  ParquetFile file_;
  std::vector<Column> columns_;
  std::vector<FilterColumn> filter_columns_;
  std::unique_ptr<DeletedRows> deleted_;

  int row_group_ = -1;
  int64_t group_first_row_ = 0;  ///< In the file, as deletion vectors count.
  int64_t group_end_row_ = 0;
  int64_t batch_rows_ = 0;
  std::deque<RowRange> ranges_;
  Scratch<uint8_t> matches_;
  Scratch<uint32_t> picked_;
};

}  // namespace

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
  // The file is opened by the first call, on the thread that runs the task.
  return [context = std::move(context), task = std::move(task),
          scan = std::shared_ptr<FileScan>()]() mutable {
    if (!scan) scan = std::make_shared<FileScan>(context, std::move(task));
    return scan->next();
  };
}

}  // namespace deltaic
