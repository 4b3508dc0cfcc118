#include "protocol/file_filter.h"

#include <algorithm>
#include <cmath>

#include "base/calendar.h"
#include "protocol/type_widening.h"

namespace deltaic {
namespace {

/// Moves a logged bound outwards (`direction` is -1 or 1) past what its writer may have cut off.
std::optional<Value> loosened(std::optional<Value> bound, const Field& field, int direction) {
  if (!bound) return bound;
  if (auto* real = std::get_if<double>(&*bound)) {
    if (std::isnan(*real)) return std::nullopt;
    // It may have been logged as a float, with the few digits that a float needs.
    if (field.metadata.contains(kTypeChangesKey) && std::isfinite(*real)) {
      *real += direction * (std::abs(*real) * 1e-6 + std::numeric_limits<float>::min());
    }
  } else if (auto* text = std::get_if<std::string>(&*bound)) {
    // The maximum may be a bare prefix, or end in a mark that some characters sort above.
    constexpr std::string_view kReplacementCharacter = "\uFFFD";
    if (direction < 0) return bound;
    if (text->ends_with(kReplacementCharacter)) {
      text->resize(text->size() - kReplacementCharacter.size());
    }
    *text += '\xFF';
  } else if (field.type.id == TypeId::Decimal) {
    // Some writers pass decimals through a double.
    auto& number = std::get<Int128>(*bound);
    number += direction * ((number < 0 ? -number : number) / power_of_ten(14));
  } else if (is_timestamp(field.type.id)) {
    // Cut to milliseconds, by some writers towards zero.
    auto& micros = std::get<Int128>(*bound);
    if (direction > 0 || micros <= 0) micros += Int128{direction} * kMicrosPerMilli;
  }
  return bound;
}

Bounds logged_bounds(const ColumnStatistics& column, std::optional<int64_t> rows,
                     const Field& field) {
  Bounds bounds{loosened(column.min, field, -1), loosened(column.max, field, 1)};
  // Some writers count the nulls of a nested type's innermost values instead.
  if (column.null_count && is_scalar(field.type.id)) {
    bounds.may_have_nulls = *column.null_count != 0;
    bounds.may_have_values = column.null_count != rows;
  }
  return bounds;
}

}  // namespace

FileFilter::FileFilter(const TableDefinition& table, const Predicate& predicate)
    : table_(table),
      predicate_(predicate),
      columns_(predicate.columns()),
      bounds_(columns_.size()),
      reader_(table.physical, columns_),
      needs_statistics_(std::ranges::any_of(
          columns_, [&](const ColumnPath& path) { return !table.is_partition_column(path[0]); })) {
  for (const ColumnPath& path : columns_) generated_.emplace_back(table, path[0]);
}

FileFilter::Verdict FileFilter::judge(const AddFile& file) {
  const BoundsLookup lookup = [&](const ColumnPath& path) -> const Bounds& {
    return bounds_[std::ranges::find(columns_, path) - columns_.begin()];
  };
  // Partition values first: they often spare the parsing of the statistics.
  for (size_t i = 0; i < columns_.size(); ++i) {
    const size_t column = columns_[i][0];
    bounds_[i] = table_.is_partition_column(column)
                     ? Bounds::exactly(table_.partition_value(file, column))
                     : Bounds();
    generated_[i].narrow(file, bounds_[i]);
  }
  if (!may_match(predicate_, lookup)) return Verdict::NoRows;
  if (needs_statistics_) {
    const FileStatistics& statistics = reader_.read(file);
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (table_.is_partition_column(columns_[i][0])) continue;
      bounds_[i] = logged_bounds(statistics.columns[i], statistics.rows,
                                 field_at(table_.schema, columns_[i]));
      generated_[i].narrow(file, bounds_[i]);
    }
    if (!may_match(predicate_, lookup)) return Verdict::NoRows;
  }
  return must_match(predicate_, lookup) ? Verdict::AllRows : Verdict::SomeRows;
}

}  // namespace deltaic
