#include "ops/z_order.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <memory>
#include <random>

#include "data/convert.h"
#include "engine/query.h"

namespace deltaic {
namespace {

constexpr auto kKeyColumn = "deltaic key";
constexpr size_t kSampleSize = 64 << 10;
constexpr size_t kKeyBits = 62;
constexpr size_t kMostRankBits = 12;

bool is_less(const Value& left, const Value& right) { return compare(left, right) < 0; }

ArrayPtr leaf_of(ArrayPtr array, const Field& column, const ColumnPath& path) {
  array = convert(array, column, {});
  for (const size_t child : std::span(path).subspan(1))
    array = unwrap(
        static_cast<const arrow::StructArray&>(*array).GetFlattenedField(static_cast<int>(child)));
  return array;
}

/// Values that cut a column into `count + 1` equally full ranges. Ranks among those, unlike the
/// values themselves, give each column the same weight in the curve.
std::vector<Value> quantiles(const Source& source, const ColumnPath& path, size_t count,
                             const Settings& settings) {
  const auto stride = static_cast<uint64_t>(2 * source.estimated_rows()) / kSampleSize;
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): the same rows, the same order
  std::vector<Value> sample;
  BatchStream rows = stream_source(source, {.columns = {path[0]}}, settings);
  int64_t row = 0;
  while (const Batch batch = rows.next()) {
    const ArrayPtr values = leaf_of(batch->column(0), source.schema()[path[0]], path);
    for (; row < values->length(); row += static_cast<int64_t>(1 + (random() % (stride + 1)))) {
      if (auto value = value_at(*values, row)) sample.push_back(*std::move(value));
    }
    row -= values->length();
  }
  std::ranges::sort(sample, is_less);
  std::vector<Value> cuts;
  for (size_t i = 1; i <= count && !sample.empty(); ++i)
    cuts.push_back(sample[i * sample.size() / (count + 1)]);
  return cuts;
}

/// A source with the place of each row on the curve as one more column.
class KeyedSource final : public Source, public std::enable_shared_from_this<KeyedSource> {
 public:
  KeyedSource(SourcePtr source, std::vector<ColumnPath> columns, const Settings& settings)
      : source_(std::move(source)),
        schema_(source_->schema()),
        columns_(std::move(columns)),
        bits_(std::min(kKeyBits / columns_.size(), kMostRankBits)) {
    schema_.push_back({kKeyColumn, {TypeId::Long}});
    for (const ColumnPath& path : columns_)
      cuts_.push_back(quantiles(*source_, path, (size_t{1} << bits_) - 1, settings));
    for (uint64_t rank = 0; rank >> bits_ == 0; ++rank) {
      uint64_t& spread = spread_.emplace_back();
      for (size_t bit = 0; bit < bits_; ++bit)
        spread |= ((rank >> bit) & 1U) << (bit * columns_.size());
    }
  }

  [[nodiscard]] const Schema& schema() const override { return schema_; }
  [[nodiscard]] Layout cheapest_layout() const override { return Layout::Views; }
  [[nodiscard]] int64_t estimated_rows() const override { return source_->estimated_rows(); }

  [[nodiscard]] ScanTasks scan(const ScanRequest& request) const override {
    ScanRequest inner = request;
    inner.columns = all_columns(source_->schema());
    return map_batches(source_->scan(inner), [self = shared_from_this(),
                                              wanted = request.columns](const Batch& batch) {
      arrow::ArrayVector columns;
      for (const size_t column : wanted)
        columns.push_back(column + 1 == self->schema_.size()
                              ? self->keys_of(*batch)
                              : batch->column(static_cast<int>(column)));
      return batch_of(select_fields(self->schema_, wanted), batch->num_rows(), std::move(columns));
    });
  }

 private:
  [[nodiscard]] ArrayPtr keys_of(const arrow::RecordBatch& batch) const {
    std::vector<uint64_t> keys(batch.num_rows());
    for (size_t i = 0; i < columns_.size(); ++i) {
      const ArrayPtr values = leaf_of(batch.column(static_cast<int>(columns_[i][0])),
                                      schema_[columns_[i][0]], columns_[i]);
      for (int64_t row = 0; row < batch.num_rows(); ++row) {
        const auto value = value_at(*values, row);
        keys[row] =
            (keys[row] << 1U) |
            (value ? spread_[std::ranges::lower_bound(cuts_[i], *value, is_less) - cuts_[i].begin()]
                   : 0);
      }
    }
    return std::make_shared<arrow::Int64Array>(batch.num_rows(),
                                               arrow::Buffer::FromVector(std::move(keys)));
  }

  SourcePtr source_;
  Schema schema_;
  std::vector<ColumnPath> columns_;
  size_t bits_;
  std::vector<std::vector<Value>> cuts_;
  std::vector<uint64_t> spread_;  ///< Each rank with gaps between its bits for the other columns'.
};

}  // namespace

BatchStream z_ordered(const SourcePtr& source, std::span<const size_t> groups,
                      const std::vector<ColumnPath>& columns, const Settings& settings) {
  const Schema& schema = source->schema();
  Query query{.from = Relation{.table = {{"rows"}}}};
  for (const Field& field : schema) query.items.push_back({Expr::column(field.name)});
  for (const size_t column : groups) query.order_by.push_back({Expr::column(schema[column].name)});
  query.order_by.push_back({Expr::column(kKeyColumn)});
  const auto keyed = std::make_shared<KeyedSource>(source, columns, settings);
  const auto rows = std::make_shared<BatchStream>(run_query(
      query, Dialect::Spark, [&](const TableName&) { return Resolved{keyed}; }, settings));
  return {to_arrow(schema, Layout::Offsets),
          [rows, source] { return convert_batch(rows->next(), source->schema()); }};
}

}  // namespace deltaic
