#include "data/partitioner.h"

#include <arrow/array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>

#include <functional>

#include "base/fail.h"
#include "base/text.h"
#include "data/counting_sort.h"
#include "protocol/arrow_types.h"

namespace deltaic {
namespace {

/// A number for each row, equal exactly where the values are.
struct Codes {
  std::shared_ptr<arrow::Int32Array> rows;
  int64_t count;
};

Codes encode(const ArrayPtr& array) {
  const arrow::compute::DictionaryEncodeOptions options(
      arrow::compute::DictionaryEncodeOptions::ENCODE);
  const auto coded =
      unwrap(arrow::compute::DictionaryEncode(array, options)).array_as<arrow::DictionaryArray>();
  return {std::static_pointer_cast<arrow::Int32Array>(coded->indices()),
          coded->dictionary()->length()};
}

Codes encode_pairs(const Codes& left, const Codes& right) {
  const int64_t length = left.rows->length();
  const BufferPtr pairs = allocate(length * 8);
  auto* out = pairs->mutable_data_as<int64_t>();
  for (int64_t row = 0; row < length; ++row)
    out[row] = (left.rows->Value(row) * right.count) + right.rows->Value(row);
  return encode(std::make_shared<arrow::Int64Array>(length, pairs));
}

/// A batch together with its rows' positions, ordered by partition.
struct SortedBatch {
  Batch batch;
  Scratch<uint32_t> rows;
};

}  // namespace

Partitioner::Partitioner(const TableDefinition& table) : table_(table) {}

std::vector<RowSlice> Partitioner::split(const Batch& batch) const {
  const auto length = static_cast<size_t>(batch->num_rows());
  std::optional<Codes> codes;
  for (const size_t column : table_.partition_columns) {
    const Codes own = encode(batch->column(static_cast<int>(column)));
    codes = codes ? encode_pairs(*codes, own) : own;
  }
  if (!codes || codes->count == 1) return {{batch, {0, length}}};

  const int32_t* const code_of = codes->rows->raw_values();
  const auto sorted = std::make_shared<SortedBatch>(SortedBatch{batch});
  uint32_t* rows = sorted->rows.resize(length);
  const std::vector<uint32_t> ends = counting_sort(
      length, std::identity(), codes->count, [=](uint32_t row) { return code_of[row]; }, rows);

  const Batch owner(sorted, batch.get());
  std::vector<RowSlice> slices;
  for (uint32_t first = 0; const uint32_t end : ends) {
    slices.push_back({owner, {0, end - first, rows + first}});
    first = end;
  }
  return slices;
}

size_t Partitioner::partition_of(const RowSlice& slice) {
  const auto row = static_cast<int64_t>(slice.rows[0]);
  NullableMap values;
  for (const size_t column : table_.partition_columns) {
    const Field& field = table_.schema[column];
    const auto value = value_at(*slice.batch->column(static_cast<int>(column)), row);
    std::optional<std::string> text;
    if (value) text = format_value(*value, field.type);
    // The protocol reads an empty value as null.
    if (text == "") text.reset();
    if (!text && !field.nullable) reject_null(field.name);
    if (text && !is_valid_utf8(*text)) {
      fail(ErrorCode::SchemaMismatch,
           "The partition column '{}' has a value that is not UTF-8, which the log cannot hold",
           field.name);
    }
    values.emplace_back(table_.physical[column].name, std::move(text));
  }
  const auto [entry, is_new] = numbers_.try_emplace(values, values_.size());
  if (is_new) values_.push_back(std::move(values));
  return entry->second;
}

}  // namespace deltaic
