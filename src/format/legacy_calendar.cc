#include "format/legacy_calendar.h"

#include <arrow/array.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/calendar.h"
#include "base/fail.h"

namespace deltaic {
namespace {

using parquet::arrow::SchemaField;

constexpr int64_t kFirstGregorianDay = -141'427;
constexpr int64_t kFirstDayOf1900 = -25'567;
constexpr std::array kNamesOfUtc = {"", "UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00"};

std::optional<std::string> spark_note(const ParquetFile& file, const std::string& key) {
  const auto& notes = file.metadata().key_value_metadata();
  const int index = notes ? notes->FindKey("org.apache.spark." + key) : -1;
  return index < 0 ? std::nullopt : std::optional(notes->value(index));
}

bool is_legacy_leaf(const ParquetFile& file, const SchemaField& leaf) {
  const arrow::DataType& type = *leaf.field->type();
  if (type.id() != arrow::Type::DATE32 && type.id() != arrow::Type::TIMESTAMP) return false;
  const auto version = spark_note(file, "version");
  if (!version) return false;
  if (file.metadata().schema()->Column(leaf.column_index)->physical_type() == parquet::Type::INT96)
    return *version < "3.1.0" || spark_note(file, "legacyINT96");
  const bool has_no_zone = type.id() == arrow::Type::TIMESTAMP &&
                           static_cast<const arrow::TimestampType&>(type).timezone().empty();
  return !has_no_zone && (*version < "3.0.0" || spark_note(file, "legacyDateTime"));
}

/// The day that has, in the Gregorian calendar, the date that this one has in the Julian.
int64_t same_date(int64_t day) {
  if (day >= kFirstGregorianDay) return day;
  // Years start in March here, so that a leap day comes last. The calendars agree in the 3rd
  // century.
  constexpr int64_t kJulianMarchOfYear0 = -719'470;
  const int64_t year = floor_divide((4 * (day - kJulianMarchOfYear0)) + 3, 1461);
  return day + 2 - floor_divide(year, 100) + floor_divide(year, 400);
}

template <class T>
BufferPtr rebased(const arrow::ArrayData& data, int64_t units_per_day, const std::string& zone) {
  const BufferPtr buffer = allocate((data.offset + data.length) * int64_t{sizeof(T)});
  const bool is_exact = std::ranges::count(kNamesOfUtc, zone) > 0;
  for (int64_t row = 0; row < data.length; ++row) {
    const int64_t value = data.IsValid(row) ? data.GetValues<T>(1)[row] : 0;
    const int64_t day = floor_divide(value, units_per_day);
    if (!is_exact && day < kFirstDayOf1900)
      fail(ErrorCode::Unsupported,
           "it has a time before 1900 by Spark's legacy rules for {}. Rewrite it with Spark's "
           "rebase modes set to CORRECTED",
           zone);
    buffer->mutable_data_as<T>()[data.offset + row] =
        static_cast<T>(value + ((same_date(day) - day) * units_per_day));
  }
  return buffer;
}

std::shared_ptr<arrow::ArrayData> rebase(const ParquetFile& file, const SchemaField& field,
                                         const std::shared_ptr<arrow::ArrayData>& data) {
  if (!has_legacy_calendar(file, field)) return data;
  const auto result = data->Copy();
  for (size_t i = 0; i < field.children.size(); ++i)
    result->child_data[i] = rebase(file, field.children[i], data->child_data[i]);
  if (data->type->id() == arrow::Type::DATE32) result->buffers[1] = rebased<int32_t>(*data, 1, "");
  if (data->type->id() == arrow::Type::TIMESTAMP) {
    const bool has_millis =
        static_cast<const arrow::TimestampType&>(*data->type).unit() == arrow::TimeUnit::MILLI;
    result->buffers[1] = rebased<int64_t>(*data, kMicrosPerDay / (has_millis ? kMicrosPerMilli : 1),
                                          spark_note(file, "timeZone").value_or(""));
  }
  return result;
}

}  // namespace

bool has_legacy_calendar(const ParquetFile& file, const SchemaField& field) {
  if (field.is_leaf()) return is_legacy_leaf(file, field);
  return std::ranges::any_of(
      field.children, [&](const SchemaField& child) { return has_legacy_calendar(file, child); });
}

ArrayPtr from_legacy_calendar(const ParquetFile& file, const SchemaField& field,
                              const ArrayPtr& values) {
  return arrow::MakeArray(rebase(file, field, values->data()));
}

}  // namespace deltaic
