#include "format/row_group_filter.h"

#include <arrow/type_traits.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/page_index.h>
#include <parquet/statistics.h>

#include <cmath>

#include "base/calendar.h"
#include "base/vectorize.h"
#include "format/plain_decoder.h"

namespace deltaic {
namespace {

/// Below this, a row group has too few pages for its index to be worth reading.
constexpr int64_t kLeastRowsForPageIndex = 2048;

/// A stored integer in the units of the table's type.
std::optional<Value> in_table_units(Int128 number, const arrow::DataType& stored,
                                    const DataType& type) {
  if (stored.id() == arrow::Type::TIMESTAMP && is_timestamp(type.id)) {
    const auto unit = static_cast<const arrow::TimestampType&>(stored).unit();
    if (unit == arrow::TimeUnit::NANO) return floor_divide(static_cast<int64_t>(number), 1000);
    return number * (unit == arrow::TimeUnit::MILLI ? kMicrosPerMilli : 1);
  }
  if (stored.id() == arrow::Type::DATE32) {
    if (type.id == TypeId::Date) return number;
    if (type.id == TypeId::TimestampNtz) return number * kMicrosPerDay;
  }
  const bool is_decimal = stored.id() == arrow::Type::DECIMAL128;
  if (!is_decimal && !arrow::is_signed_integer(stored.id())) return std::nullopt;
  if (type.id == TypeId::Double && !is_decimal) return static_cast<double>(number);
  if (!is_integral(type.id) && type.id != TypeId::Decimal) return std::nullopt;
  const int scale = is_decimal ? static_cast<const arrow::DecimalType&>(stored).scale() : 0;
  return rescale(number, type.scale - scale);
}

std::optional<Value> decode_bound(const std::string& bytes, const FilterColumn& column,
                                  parquet::Type::type physical) {
  const arrow::DataType& stored = *column.stored->field->type();
  const DataType& type = *column.type;
  const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
  const size_t size = bytes.size();
  switch (physical) {
    case parquet::Type::BOOLEAN:
      if (size != 1 || type.id != TypeId::Boolean) return std::nullopt;
      return Int128{data[0] & 1U};
    case parquet::Type::INT32:
    case parquet::Type::INT64:
      if (size != 4 && size != 8) return std::nullopt;
      return in_table_units(size == 4 ? load<int32_t>(data) : load<int64_t>(data), stored, type);
    case parquet::Type::FLOAT:
    case parquet::Type::DOUBLE: {
      if ((size != 4 && size != 8) || !is_floating(type.id)) return std::nullopt;
      const double real = size == 4 ? load<float>(data) : load<double>(data);
      if (std::isnan(real)) return std::nullopt;
      return real;
    }
    case parquet::Type::BYTE_ARRAY:
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      if (is_bytes(type.id) && !arrow::is_decimal(stored.id())) return bytes;
      if (size < 1 || size > 16) return std::nullopt;
      return in_table_units(read_big_endian(data, size), stored, type);
    default:
      return std::nullopt;
  }
}

bool is_stored_leaf(const FilterColumn& column) {
  return column.stored != nullptr && column.stored->is_leaf() && is_scalar(column.type->id);
}

}  // namespace

std::vector<RowRange> candidate_rows(const ParquetFile& file, int row_group,
                                     const Predicate& predicate,
                                     std::span<const FilterColumn> columns) {
  const auto group = file.metadata().RowGroup(row_group);
  const int64_t rows = group->num_rows();
  std::vector<PagedBounds> paged;
  for (const FilterColumn& column : columns) paged.push_back({{0}, {chunk_bounds(*group, column)}});
  const BoundsLookup lookup = [&](const ColumnPath& path) -> const Bounds& {
    const PagedBounds& column =
        paged[std::ranges::find(columns, path, &FilterColumn::path) - columns.begin()];
    return column.bounds[column.current];
  };
  if (rows <= 0 || !may_match(predicate, lookup)) return {};
  if (rows < kLeastRowsForPageIndex || must_match(predicate, lookup)) return {{0, rows}};

  const auto index = file.parquet_reader().GetPageIndexReader()->RowGroup(row_group);
  for (size_t i = 0; index && i < columns.size(); ++i) {
    if (is_stored_leaf(columns[i])) split_into_pages(*index, columns[i], *group, paged[i]);
  }
  // Judge each stretch of rows in which no column starts a new page.
  std::vector<RowRange> ranges;
  for (int64_t first = 0; first < rows;) {
    int64_t end = rows;
    for (PagedBounds& column : paged) {
      const auto next = std::ranges::upper_bound(column.first_rows, first);
      column.current = std::max<ptrdiff_t>(next - column.first_rows.begin() - 1, 0);
      if (next != column.first_rows.end() && *next > first) end = std::min(end, *next);
    }
    if (may_match(predicate, lookup)) {
      if (ranges.empty() || ranges.back().end != first) ranges.push_back({first, end});
      ranges.back().end = end;
    }
    first = end;
  }
  return ranges;
}

Bounds chunk_bounds(const parquet::RowGroupMetaData& group, const FilterColumn& column) {
  if (!is_stored_leaf(column)) return column.bounds;
  Bounds bounds;
  const auto chunk = group.ColumnChunk(column.stored->column_index);
  const auto statistics = chunk->encoded_statistics();
  if (!statistics) return bounds;
  if (statistics->has_min) bounds.min = decode_bound(statistics->min(), column, chunk->type());
  if (statistics->has_max) bounds.max = decode_bound(statistics->max(), column, chunk->type());
  if (statistics->has_null_count) {
    bounds.may_have_nulls = statistics->null_count != 0;
    bounds.may_have_values = statistics->null_count != group.num_rows();
  }
  return bounds;
}

void split_into_pages(parquet::RowGroupPageIndexReader& index, const FilterColumn& column,
                      const parquet::RowGroupMetaData& group, PagedBounds& out) {
  const int leaf = column.stored->column_index;
  const auto values = index.GetColumnIndex(leaf);
  const auto offsets = values ? index.GetOffsetIndex(leaf) : nullptr;
  if (!offsets || offsets->page_locations().size() != values->null_pages().size() ||
      offsets->page_locations().empty()) {
    return;
  }
  const auto physical = group.schema()->Column(leaf)->physical_type();
  out = {};
  if (values->has_null_counts()) out.null_counts = values->null_counts();
  for (size_t page = 0; page < values->null_pages().size(); ++page) {
    out.first_rows.push_back(offsets->page_locations()[page].first_row_index);
    Bounds& bounds = out.bounds.emplace_back();
    bounds.may_have_values = !values->null_pages()[page];
    bounds.may_have_nulls = !values->has_null_counts() || values->null_counts()[page] != 0;
    if (!bounds.may_have_values) continue;
    bounds.min = decode_bound(values->encoded_min_values()[page], column, physical);
    bounds.max = decode_bound(values->encoded_max_values()[page], column, physical);
  }
}

}  // namespace deltaic
