#include "protocol/statistics_arrow.h"

#include <arrow/array.h>

#include <cmath>

#include "base/calendar.h"
#include "base/json.h"
#include "protocol/arrow_types.h"
#include "protocol/statistics.h"

namespace deltaic {
namespace {

using Values = std::vector<std::optional<Value>>;

class StructBuilder {
 public:
  /// Ignores a null `array`.
  void add(const std::string& name, ArrayPtr array) {
    if (!array) return;
    names_.push_back(name);
    arrays_.push_back(std::move(array));
  }

  /// Null if it has no fields.
  [[nodiscard]] ArrayPtr finish() const {
    return arrays_.empty() ? nullptr : unwrap(arrow::StructArray::Make(arrays_, names_));
  }

 private:
  std::vector<std::string> names_;
  std::vector<ArrayPtr> arrays_;
};

/// Arranges the arrays of some leaves below `parent` as the schema nests them.
ArrayPtr nest(const Schema& fields, const ColumnPath& parent,
              const std::map<ColumnPath, ArrayPtr>& leaves) {
  StructBuilder builder;
  for (size_t i = 0; i < fields.size(); ++i) {
    ColumnPath path = parent;
    path.push_back(i);
    const auto leaf = leaves.find(path);
    builder.add(fields[i].name,
                leaf != leaves.end() ? leaf->second : nest(fields[i].type.children, path, leaves));
  }
  return builder.finish();
}

std::optional<Value> as_value(std::optional<int64_t> count) {
  if (!count) return std::nullopt;
  return Int128{*count};
}

void write_parsed(JsonWriter& out, const arrow::Array& array, int64_t row) {
  const arrow::DataType& type = *array.type();
  const auto number = [&] { return std::get<Int128>(value_at(array, row).value_or(Int128{0})); };
  if (array.IsNull(row)) {
    out.null();
    return;
  }
  switch (type.id()) {
    case arrow::Type::STRUCT:
      out.begin_object();
      for (int i = 0; i < type.num_fields(); ++i) {
        const auto& child = static_cast<const arrow::StructArray&>(array).field(i);
        if (child->IsValid(row)) write_parsed(out.key(type.field(i)->name()), *child, row);
      }
      out.end_object();
      break;
    case arrow::Type::BOOL:
      out.boolean(number() != 0);
      break;
    case arrow::Type::INT8:
    case arrow::Type::INT16:
    case arrow::Type::INT32:
    case arrow::Type::INT64:
      out.integer(static_cast<int64_t>(number()));
      break;
    case arrow::Type::FLOAT:
    case arrow::Type::DOUBLE: {
      const double real = std::get<double>(value_at(array, row).value_or(0.0));
      out.raw(std::isfinite(real) ? format_like_java(real)
                                  : to_json_string(format_like_java(real)));
      break;
    }
    case arrow::Type::DECIMAL128:
      out.raw(format_decimal(number(), static_cast<const arrow::DecimalType&>(type).scale()));
      break;
    case arrow::Type::DATE32:
      out.string(format_date(static_cast<int64_t>(number())));
      break;
    case arrow::Type::TIMESTAMP: {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
      Int128 micros = number();
      if (timestamp.unit() == arrow::TimeUnit::MILLI) micros *= kMicrosPerMilli;
      if (timestamp.unit() == arrow::TimeUnit::NANO) micros /= 1000;
      out.string(format_timestamp(static_cast<int64_t>(micros), 'T', Fraction::Millis) +
                 (timestamp.timezone().empty() ? "" : "Z"));
      break;
    }
    case arrow::Type::STRING:
    case arrow::Type::LARGE_STRING:
    case arrow::Type::STRING_VIEW:
      out.string(bytes_at(array, row));
      break;
    default:
      out.null();
  }
}

}  // namespace

ArrayPtr statistics_array(const TableDefinition& table, const Schema& names,
                          std::span<const AddFile> files) {
  const std::vector<ColumnPath> columns = indexed_columns(table);
  StatisticsReader reader(table.physical, columns);
  Values rows;
  std::vector<Values> mins(columns.size());
  std::vector<Values> maxes(columns.size());
  std::vector<Values> nulls(columns.size());
  for (const AddFile& file : files) {
    const FileStatistics& statistics = reader.read(file);
    rows.push_back(as_value(statistics.rows));
    for (size_t i = 0; i < columns.size(); ++i) {
      mins[i].push_back(statistics.columns[i].min);
      maxes[i].push_back(statistics.columns[i].max);
      nulls[i].push_back(as_value(statistics.columns[i].null_count));
    }
  }
  const auto section = [&](const std::vector<Values>& values, bool is_count) {
    std::map<ColumnPath, ArrayPtr> leaves;
    for (size_t i = 0; i < columns.size(); ++i) {
      const DataType type = is_count ? DataType{TypeId::Long} : field_at(names, columns[i]).type;
      if (has_log_bounds(type.id)) leaves[columns[i]] = make_array(type, values[i]);
    }
    return nest(names, {}, leaves);
  };
  StructBuilder builder;
  builder.add("numRecords", make_array({TypeId::Long}, rows));
  builder.add("minValues", section(mins, false));
  builder.add("maxValues", section(maxes, false));
  builder.add("nullCount", section(nulls, true));
  return builder.finish();
}

ArrayPtr partition_array(const TableDefinition& table, const Schema& names,
                         std::span<const AddFile> files) {
  StructBuilder builder;
  for (const size_t column : table.partition_columns) {
    Values values;
    for (const AddFile& file : files) values.push_back(table.partition_value(file, column));
    builder.add(names[column].name, make_array(names[column].type, values));
  }
  return builder.finish();
}

std::string parsed_statistics_to_json(const arrow::Array& statistics, int64_t row) {
  std::string json;
  JsonWriter out(json);
  write_parsed(out, statistics, row);
  return json;
}

}  // namespace deltaic
