#include "ops/z_order.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <bit>
#include <map>
#include <memory>
#include <random>

#include "data/convert.h"
#include "data/integers.h"
#include "data/key_sort.h"
#include "protocol/extra_columns.h"

namespace deltaic {
namespace {

constexpr size_t kSampleSize = 64 << 10;
constexpr size_t kKeyBits = 62;
constexpr size_t kMostRankBits = 12;

bool is_less(const Value& left, const Value& right) { return compare(left, right) < 0; }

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
    const ArrayPtr values = values_at(batch->column(0), path);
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

/// The number of `cuts` below a value. They are one short of a power of two, so nothing branches.
template <class T, class Less>
size_t rank_of(const std::vector<T>& cuts, const T& value, Less less) {
  size_t rank = 0;
  for (size_t step = (cuts.size() + 1) / 2; step > 0; step /= 2)
    rank += step * static_cast<size_t>(less(cuts[rank + step - 1], value));
  return rank;
}

/// Gives each row its place on the curve, by interleaving the bits of its ranks.
class Curve {
 public:
  Curve(const Source& source, const std::vector<ColumnPath>& columns, size_t most_bits,
        const Settings& settings)
      : rank_bits_(std::min(most_bits / columns.size(), kMostRankBits)) {
    for (const ColumnPath& path : columns) {
      Axis& axis = axes_.emplace_back(
          Axis{path, quantiles(source, path, (size_t{1} << rank_bits_) - 1, settings)});
      const TypeId type = field_at(source.schema(), path).type.id;
      if (!is_integral(type) && type != TypeId::Date && !is_timestamp(type)) continue;
      for (const Value& cut : axis.cuts)
        axis.integer_cuts.push_back(static_cast<int64_t>(std::get<Int128>(cut)));
    }
    for (uint64_t rank = 0; rank >> rank_bits_ == 0; ++rank) {
      uint64_t& spread = spread_.emplace_back();
      for (size_t bit = 0; bit < rank_bits_; ++bit)
        spread |= ((rank >> bit) & 1U) << (bit * columns.size());
    }
  }

  [[nodiscard]] size_t bits() const { return rank_bits_ * axes_.size(); }

  [[nodiscard]] std::vector<uint64_t> places_of(const arrow::RecordBatch& batch) const {
    std::vector<uint64_t> places(batch.num_rows());
    for (const Axis& axis : axes_) {
      const ArrayPtr values = values_at(batch.column(static_cast<int>(axis.path[0])), axis.path);
      const auto interleave = [&](auto rank_at) {
        for (int64_t row = 0; row < batch.num_rows(); ++row)
          places[row] = (places[row] << 1U) | (values->IsValid(row) ? spread_[rank_at(row)] : 0);
      };
      if (axis.integer_cuts.empty()) {
        interleave([&](int64_t row) {
          return rank_of(axis.cuts, value_at(*values, row).value_or(Value()), is_less);
        });
        continue;
      }
      visit_integers(*values, [&](auto numbers) {
        interleave([&](int64_t row) {
          return rank_of(axis.integer_cuts, int64_t{numbers[row]}, std::less());
        });
      });
    }
    return places;
  }

 private:
  struct Axis {
    ColumnPath path;
    std::vector<Value> cuts;
    std::vector<int64_t> integer_cuts;  ///< The same, if the column has such values.
  };

  size_t rank_bits_;
  std::vector<Axis> axes_;
  std::vector<uint64_t> spread_;  ///< Each rank with gaps between its bits for the other columns'.
};

}  // namespace

BatchStream z_ordered(const std::shared_ptr<Store>& store, const TableDefinition& table,
                      std::vector<AddFile> files, const std::vector<ColumnPath>& columns,
                      const Settings& settings) {
  std::map<NullableMap, uint64_t> numbers;
  std::vector<uint64_t> partition_of_file;
  for (const AddFile& file : files)
    partition_of_file.push_back(
        numbers.try_emplace(table.partition_of(file), numbers.size()).first->second);
  const TableSource source(store, with_column(table, kPositionColumn, TypeId::Long, Role::Position),
                           std::move(files));
  const auto curve =
      std::make_shared<Curve>(source, columns, kKeyBits - std::bit_width(numbers.size()), settings);
  // The key takes the place of the position, which tells the partition.
  const auto keyed = [curve, partitions = std::make_shared<std::vector<uint64_t>>(
                                 std::move(partition_of_file))](const Batch& batch) {
    if (batch->num_rows() == 0) return batch;
    const int last = batch->num_columns() - 1;
    const uint64_t partition =
        (*partitions)[batch->column_data(last)->GetValues<uint64_t>(1)[0] >> kPlaceBits];
    std::vector<uint64_t> keys = curve->places_of(*batch);
    for (uint64_t& key : keys) key |= partition << curve->bits();
    return unwrap(
        batch->SetColumn(last, batch->schema()->field(last),
                         std::make_shared<arrow::Int64Array>(
                             batch->num_rows(), arrow::Buffer::FromVector(std::move(keys)))));
  };
  const ScanTasks scan = source.scan(
      {.columns = all_columns(source.schema()), .batch_bytes = batch_bytes_for(settings)});
  return sorted_by_key(
      stream_tasks(map_batches(scan, keyed), to_arrow(source.schema(), Layout::Views), settings),
      source.schema(), {0, static_cast<int64_t>(numbers.size() << curve->bits()) - 1},
      source.estimated_rows(), settings);
}

}  // namespace deltaic
