#include "protocol/arrow_types.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_decimal.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/builder_time.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/util/decimal.h>
#include <arrow/util/key_value_metadata.h>

#include "base/fail.h"
#include "base/json.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

using arrow::Type;

constexpr auto kExtensionKey = "ARROW:extension:name";
constexpr auto kVariantExtension = "arrow.parquet.variant";

ArrowType arrow_type(const DataType& type, Layout layout, bool with_metadata);

arrow::FieldVector arrow_fields(const Schema& schema, Layout layout, bool with_metadata) {
  arrow::FieldVector fields;
  for (const Field& field : schema) {
    auto metadata = std::make_shared<arrow::KeyValueMetadata>();
    for (const auto& [key, json] : field.metadata) {
      if (with_metadata) metadata->Append(key, parse_json_string(json).value_or(json));
    }
    fields.push_back(arrow::field(field.name, arrow_type(field.type, layout, with_metadata),
                                  field.nullable || field.type.id == TypeId::Void,
                                  metadata->size() > 0 ? metadata : nullptr));
  }
  return fields;
}

ArrowType arrow_type(const DataType& type, Layout layout, bool with_metadata) {
  const bool views = layout != Layout::Offsets;
  const auto children = arrow_fields(type.children, layout, with_metadata);
  switch (type.id) {
    case TypeId::Void:
      return arrow::null();
    case TypeId::Boolean:
      return arrow::boolean();
    case TypeId::Byte:
      return arrow::int8();
    case TypeId::Short:
      return arrow::int16();
    case TypeId::Integer:
      return arrow::int32();
    case TypeId::Long:
      return arrow::int64();
    case TypeId::Float:
      return arrow::float32();
    case TypeId::Double:
      return arrow::float64();
    case TypeId::Decimal:
      if (layout == Layout::Compact && type.precision <= arrow::Decimal64Type::kMaxPrecision)
        return arrow::decimal64(type.precision, type.scale);
      return arrow::decimal128(type.precision, type.scale);
    case TypeId::String:
      return views ? arrow::utf8_view() : arrow::utf8();
    case TypeId::Binary:
      return views ? arrow::binary_view() : arrow::binary();
    case TypeId::Date:
      return arrow::date32();
    case TypeId::Timestamp:
      return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    case TypeId::TimestampNtz:
      return arrow::timestamp(arrow::TimeUnit::MICRO);
    case TypeId::Variant:
      return arrow::struct_({{"metadata", arrow::binary()}, {"value", arrow::binary()}});
    case TypeId::Array:
      return arrow::list(children[0]);
    case TypeId::Map:
      return std::make_shared<arrow::MapType>(children[0]->WithNullable(false), children[1]);
    case TypeId::Struct:
      break;
  }
  return arrow::struct_(children);
}

DataType delta_type(const arrow::DataType& type, const std::string& column);

Field delta_field(const arrow::Field& source, const std::string& column) {
  Field field{source.name(), delta_type(*source.type(), column), source.nullable()};
  if (!source.metadata()) return field;
  for (const auto& [key, value] : source.metadata()->sorted_pairs()) {
    if (key == kExtensionKey && value == kVariantExtension) field.type = {TypeId::Variant};
    // These describe the table or frame that the rows come from, not their destination.
    const bool foreign = key.starts_with("ARROW:") || key.starts_with("PARQUET:") ||
                         key.starts_with("_PL_") || key.starts_with("delta.columnMapping.") ||
                         key == "delta.typeChanges";
    if (!foreign) field.metadata[key] = to_json_string(value);
  }
  return field;
}

DataType delta_type(const arrow::DataType& type, const std::string& column) {
  const auto child = [&](const std::shared_ptr<arrow::Field>& field) {
    return delta_field(*field, column + "." + field->name());
  };
  switch (type.id()) {
    case Type::NA:
      return {TypeId::Void};
    case Type::BOOL:
      return {TypeId::Boolean};
    case Type::INT8:
      return {TypeId::Byte};
    case Type::INT16:
    case Type::UINT8:
      return {TypeId::Short};
    case Type::INT32:
    case Type::UINT16:
      return {TypeId::Integer};
    case Type::INT64:
    case Type::UINT32:
      return {TypeId::Long};
    case Type::UINT64:
      return decimal_type(20, 0);
    case Type::HALF_FLOAT:
    case Type::FLOAT:
      return {TypeId::Float};
    case Type::DOUBLE:
      return {TypeId::Double};
    case Type::STRING:
    case Type::LARGE_STRING:
    case Type::STRING_VIEW:
      return {TypeId::String};
    case Type::BINARY:
    case Type::LARGE_BINARY:
    case Type::BINARY_VIEW:
    case Type::FIXED_SIZE_BINARY:
      return {TypeId::Binary};
    case Type::DATE32:
    case Type::DATE64:
      return {TypeId::Date};
    case Type::TIMESTAMP: {
      const bool zoned = !static_cast<const arrow::TimestampType&>(type).timezone().empty();
      return {zoned ? TypeId::Timestamp : TypeId::TimestampNtz};
    }
    case Type::DECIMAL32:
    case Type::DECIMAL64:
    case Type::DECIMAL128:
    case Type::DECIMAL256: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      const int scale = std::max(decimal.scale(), 0);
      const int precision = std::max(decimal.precision() - decimal.scale(), 0) + scale;
      if (precision > kMaxDecimalDigits) break;
      return decimal_type(precision, scale);
    }
    case Type::LIST:
    case Type::LARGE_LIST:
    case Type::FIXED_SIZE_LIST:
    case Type::LIST_VIEW:
    case Type::LARGE_LIST_VIEW: {
      Field element = child(type.field(0));
      return array_type(std::move(element.type), element.nullable);
    }
    case Type::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(type);
      Field value = child(map.item_field());
      return map_type(child(map.key_field()).type, std::move(value.type), value.nullable);
    }
    case Type::STRUCT: {
      Schema fields;
      for (const auto& field : type.fields()) fields.push_back(child(field));
      return struct_type(std::move(fields));
    }
    case Type::DICTIONARY:
      return delta_type(*static_cast<const arrow::DictionaryType&>(type).value_type(), column);
    case Type::EXTENSION: {
      const auto& extension = static_cast<const arrow::ExtensionType&>(type);
      if (extension.extension_name() == kVariantExtension) return {TypeId::Variant};
      return delta_type(*extension.storage_type(), column);
    }
    default:
      break;
  }
  fail(ErrorCode::SchemaMismatch,
       "Column '{}' has the type {}, which Delta cannot store. Cast it first", column,
       type.ToString());
}

template <class Builder, class Convert>
ArrayPtr build(const DataType& type, std::span<const std::optional<Value>> values,
               Convert convert) {
  Builder builder(to_arrow(type), memory_pool());
  for (const auto& value : values) {
    check(value ? builder.Append(convert(*value)) : builder.AppendNull());
  }
  return unwrap(builder.Finish());
}

template <class Builder, class Held = Int128>
ArrayPtr build_numbers(const DataType& type, std::span<const std::optional<Value>> values) {
  return build<Builder>(type, values, [](const Value& value) {
    return static_cast<Builder::value_type>(std::get<Held>(value));
  });
}

}  // namespace

ArrowType to_arrow(const DataType& type, Layout layout) { return arrow_type(type, layout, false); }

std::shared_ptr<arrow::Schema> to_arrow(const Schema& schema, Layout layout) {
  return arrow::schema(arrow_fields(schema, layout, false));
}

std::shared_ptr<arrow::Schema> schema_to_arrow(const Schema& schema) {
  return arrow::schema(arrow_fields(schema, Layout::Offsets, true));
}

Schema schema_from_arrow(const arrow::Schema& schema) {
  Schema result;
  for (const auto& field : schema.fields()) result.push_back(delta_field(*field, field->name()));
  return result;
}

ArrayPtr make_array(const DataType& type, std::span<const std::optional<Value>> values) {
  const auto bytes = [](const Value& value) -> std::string_view {
    return std::get<std::string>(value);
  };
  switch (type.id) {
    case TypeId::Boolean:
      return build_numbers<arrow::BooleanBuilder>(type, values);
    case TypeId::Byte:
      return build_numbers<arrow::Int8Builder>(type, values);
    case TypeId::Short:
      return build_numbers<arrow::Int16Builder>(type, values);
    case TypeId::Integer:
      return build_numbers<arrow::Int32Builder>(type, values);
    case TypeId::Long:
      return build_numbers<arrow::Int64Builder>(type, values);
    case TypeId::Float:
      return build_numbers<arrow::FloatBuilder, double>(type, values);
    case TypeId::Double:
      return build_numbers<arrow::DoubleBuilder, double>(type, values);
    case TypeId::Date:
      return build_numbers<arrow::Date32Builder>(type, values);
    case TypeId::Timestamp:
    case TypeId::TimestampNtz:
      return build_numbers<arrow::TimestampBuilder>(type, values);
    case TypeId::String:
      return build<arrow::StringBuilder>(type, values, bytes);
    case TypeId::Binary:
      return build<arrow::BinaryBuilder>(type, values, bytes);
    case TypeId::Decimal:
      return build<arrow::Decimal128Builder>(type, values, [](const Value& value) {
        return arrow::Decimal128(reinterpret_cast<const uint8_t*>(&std::get<Int128>(value)));
      });
    default:
      return unwrap(arrow::MakeArrayOfNull(to_arrow(type), std::ssize(values)));
  }
}

std::string_view bytes_at(const arrow::Array& array, int64_t row) {
  if (arrow::is_binary_view_like(array.type_id())) {
    return static_cast<const arrow::BinaryViewArray&>(array).GetView(row);
  }
  if (arrow::is_large_binary_like(array.type_id())) {
    return static_cast<const arrow::LargeBinaryArray&>(array).GetView(row);
  }
  return static_cast<const arrow::BinaryArray&>(array).GetView(row);
}

std::optional<Value> value_at(const arrow::Array& array, int64_t row) {
  if (array.IsNull(row)) return std::nullopt;
  const arrow::ArrayData& data = *array.data();
  switch (array.type_id()) {
    case Type::BOOL:
      return Int128{static_cast<const arrow::BooleanArray&>(array).Value(row)};
    case Type::INT8:
      return Int128{data.GetValues<int8_t>(1)[row]};
    case Type::INT16:
      return Int128{data.GetValues<int16_t>(1)[row]};
    case Type::INT32:
    case Type::DATE32:
      return Int128{data.GetValues<int32_t>(1)[row]};
    case Type::INT64:
    case Type::TIMESTAMP:
      return Int128{data.GetValues<int64_t>(1)[row]};
    case Type::FLOAT:
      return double{data.GetValues<float>(1)[row]};
    case Type::DOUBLE:
      return data.GetValues<double>(1)[row];
    case Type::DECIMAL128:
      return Int128{data.GetValues<UnalignedInt128>(1)[row]};
    default:
      return std::string(bytes_at(array, row));
  }
}

std::shared_ptr<arrow::RecordBatch> make_batch(const Schema& schema,
                                               const std::vector<ValueRow>& rows) {
  arrow::ArrayVector columns;
  for (const Field& field : schema) {
    ValueRow values;
    for (const ValueRow& row : rows) values.push_back(row.at(columns.size()));
    columns.push_back(make_array(field.type, values));
  }
  return arrow::RecordBatch::Make(to_arrow(schema, Layout::Offsets), std::ssize(rows),
                                  std::move(columns));
}

std::shared_ptr<arrow::RecordBatch> make_prose(const std::string& name, const std::string& text) {
  const Schema schema = {{name, {TypeId::String}, true, {{kProseKey, "true"}}}};
  return arrow::RecordBatch::Make(schema_to_arrow(schema), 1,
                                  make_batch(schema, {{text}})->columns());
}

}  // namespace deltaic
