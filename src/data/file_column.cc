#include "data/file_column.h"

#include <arrow/array.h>
#include <arrow/array/util.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "data/convert.h"
#include "format/legacy_calendar.h"
#include "protocol/paths.h"

namespace deltaic {

DataFile::DataFile(const Store& store, const TableDefinition& own_table, AddFile own_action,
                   int64_t own_number, const ColumnChoice& choice)
    : table(own_table),
      action(std::move(own_action)),
      number(own_number),
      parquet(store, decode_path(action.path), action.size, choice) {}

FileColumn::FileColumn(const DataFile& file, size_t column)
    : file_(file), field_(file.table.schema[column]), role_(role_of(field_)) {
  if (file.table.is_partition_column(column)) {
    constant = file.table.partition_value(file.action, column);
  } else if (field_.type.id != TypeId::Void && role_ != Role::Position) {
    stored = file.parquet.find(file.table.schema, {column}, file.table.mapping);
    has_legacy_calendar_ = stored != nullptr && has_legacy_calendar(file.parquet, *stored);
  }
}

void FileColumn::start(int row_group, int64_t first_row) {
  row_group_ = row_group;
  first_row_ = first_row;
  end();
}

ArrayPtr FileColumn::read(const RowSelection& rows, Layout layout) {
  const bool is_numbered =
      role_ == Role::Position || (role_ == Role::RowId && file_.action.base_row_id) ||
      (role_ == Role::CommitVersion && file_.action.default_row_commit_version);
  ArrayPtr values = stored != nullptr && rows.size() > 0 ? read_stored(rows, layout) : nullptr;
  if (is_numbered) return numbered(rows, values);
  if (values) return values;
  if (!repeated_ || repeated_->length() < rows.size()) repeated_ = repeat(rows.size(), layout);
  return repeated_->Slice(0, rows.size());
}

ArrayPtr FileColumn::read_stored(const RowSelection& rows, Layout layout) {
  if (!reader_)
    reader_ = file_.parquet.read_column(row_group_, *stored,
                                        {keeps_dictionary, layout == Layout::Compact});
  ArrayPtr values = reader_->read(rows);
  if (values->type_id() == arrow::Type::DICTIONARY) return values;
  if (has_legacy_calendar_) values = from_legacy_calendar(file_.parquet, *stored, values);
  return convert(values, field_, {file_.table.mapping, layout, file_.truncates_timestamps});
}

ArrayPtr FileColumn::repeat(int64_t count, Layout layout) const {
  if (!constant)
    return unwrap(arrow::MakeArrayOfNull(to_arrow(field_.type, layout), count, memory_pool()));
  const ArrayPtr one = convert(make_array(field_.type, {&constant, 1}), field_, {.layout = layout});
  const auto zeros = std::make_shared<arrow::Int32Array>(
      count, arrow::Buffer::FromVector(std::vector<int32_t>(count)));
  return keeps_dictionary ? unwrap(arrow::DictionaryArray::FromArrays(zeros, one))
                          : take(one, zeros);
}

/// The numbers that follow from the rows' places, except where `known` has one.
ArrayPtr FileColumn::numbered(const RowSelection& rows, const ArrayPtr& known) const {
  const int64_t count = rows.size();
  const BufferPtr buffer = allocate(8 * count);
  auto* values = buffer->mutable_data_as<int64_t>();
  const int64_t base =
      first_row_ + rows.first +
      (role_ == Role::Position ? file_.number << kPlaceBits : file_.action.base_row_id.value_or(0));
  if (role_ == Role::CommitVersion) {
    std::fill_n(values, count, file_.action.default_row_commit_version.value_or(0));
  } else if (rows.picked) {
    std::ranges::transform(*rows.picked, values, [=](uint32_t row) { return base + row; });
  } else {
    std::iota(values, values + count, base);
  }
  for (int64_t row = 0; known && row < count; ++row) {
    if (known->IsValid(row)) values[row] = known->data()->GetValues<int64_t>(1)[row];
  }
  return std::make_shared<arrow::Int64Array>(count, buffer);
}

}  // namespace deltaic
