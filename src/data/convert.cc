#include "data/convert.h"

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include <algorithm>

#include "base/calendar.h"
#include "base/fail.h"
#include "data/string_offsets.h"
#include "data/variant.h"
#include "format/file_reader.h"
#include "protocol/type_widening.h"

namespace deltaic {
namespace {

using arrow::Type;
using arrow::compute::CastOptions;

bool is_convertible(TypeId from, TypeId to) {
  const auto is_time = [](TypeId id) { return id == TypeId::Date || is_timestamp(id); };
  if (from == to || from == TypeId::Void || (from == TypeId::Struct && to == TypeId::Variant))
    return true;
  if (from == TypeId::String || to == TypeId::String) return is_scalar(from) && is_scalar(to);
  return (is_numeric(from) && is_numeric(to)) || (is_time(from) && is_time(to));
}

void check_types(const DataType& from, const DataType& to, const std::string& column) {
  if (!is_convertible(from.id, to.id)) {
    fail(ErrorCode::SchemaMismatch, "Column '{}' is {} in the table, but {} in the data", column,
         to_string(to), to_string(from));
  }
  for (const Field& child : from.children) {
    if (const auto match = find_field(to.children, child.name)) {
      check_types(child.type, to.children[*match].type, column + "." + child.name);
    }
  }
}

class Converter {
 public:
  explicit Converter(const ConvertRules& rules) : rules_(rules) {}

  [[nodiscard]] ArrayPtr convert(const ArrayPtr& array, const DataType& type,
                                 const std::string& column) const {
    const Type::type id = array->type_id();
    if (id == Type::EXTENSION) {
      return convert(static_cast<const arrow::ExtensionArray&>(*array).storage(), type, column);
    }
    if (id == Type::NA || type.id == TypeId::Void) {
      if (array->ComputeLogicalNullCount() != array->length()) mismatch(*array, type, column);
      return nulls(type, array->length());
    }
    if (id == Type::DICTIONARY) {
      const auto& coded = static_cast<const arrow::DictionaryArray&>(*array);
      return convert(take(coded.dictionary(), coded.indices()), type, column);
    }
    if (type.id == TypeId::Struct && id == Type::STRUCT) {
      return convert_struct(static_cast<const arrow::StructArray&>(*array), type, column);
    }
    if (type.id == TypeId::Variant && id == Type::STRUCT) {
      return unshred_variant(static_cast<const arrow::StructArray&>(*array));
    }
    if ((type.id == TypeId::Map && id == Type::MAP) ||
        (type.id == TypeId::Array && id != Type::MAP &&
         (arrow::is_list_like(id) || arrow::is_list_view(id)))) {
      return convert_list(array, type, column);
    }
    if (!is_scalar(type.id) || arrow::is_nested(id)) mismatch(*array, type, column);
    return convert_scalar(array, type, column);
  }

 private:
  [[nodiscard]] ArrowType arrow_type(const DataType& type) const {
    return to_arrow(type, rules_.layout.value_or(Layout::Offsets));
  }

  [[nodiscard]] ArrayPtr nulls(const DataType& type, int64_t length) const {
    return unwrap(arrow::MakeArrayOfNull(arrow_type(type), length));
  }

  [[noreturn]] static void mismatch(const arrow::Array& array, const DataType& type,
                                    const std::string& column) {
    fail(ErrorCode::SchemaMismatch, "Column '{}' is {} in the table, but {} in the data", column,
         to_string(type), array.type()->ToString());
  }

  /// The Arrow type of a nested column whose children have the given arrays.
  [[nodiscard]] arrow::FieldVector typed_like(const Schema& fields,
                                              const arrow::ArrayVector& arrays) const {
    arrow::FieldVector result = arrow_type(struct_type(fields))->fields();
    for (size_t i = 0; i < result.size(); ++i) result[i] = result[i]->WithType(arrays[i]->type());
    return result;
  }

  [[nodiscard]] ArrayPtr convert_struct(const arrow::StructArray& array, const DataType& type,
                                        const std::string& column) const {
    arrow::ArrayVector children;
    for (const Field& field : type.children) {
      const auto stored =
          find_stored_field(array.type()->fields(), field, rules_.mapping, children.size());
      children.push_back(stored
                             ? convert(array.field(*stored), field.type, column + "." + field.name)
                             : nulls(field.type, array.length()));
    }
    return std::make_shared<arrow::StructArray>(arrow::struct_(typed_like(type.children, children)),
                                                array.length(), children, own_validity(array),
                                                array.null_count());
  }

  [[nodiscard]] ArrayPtr convert_list(ArrayPtr array, const DataType& type,
                                      const std::string& column) const {
    if (array->type_id() == Type::LIST_VIEW) {
      array = unwrap(arrow::ListArray::FromListView(
          static_cast<const arrow::ListViewArray&>(*array), memory_pool()));
    } else if (array->type_id() == Type::LARGE_LIST_VIEW) {
      array = unwrap(arrow::LargeListArray::FromListView(
          static_cast<const arrow::LargeListViewArray&>(*array), memory_pool()));
    }
    if (type.id == TypeId::Array && array->type_id() != Type::LIST) {
      array = unwrap(arrow::compute::Cast(*array, arrow::list(array->type()->field(0))));
    }
    // A slice of a list shares all the items, of which only its own are converted.
    const auto& list = static_cast<const arrow::ListArray&>(*array);
    const int64_t length = list.length();
    const int32_t first = length > 0 ? list.value_offset(0) : 0;
    const BufferPtr offsets = allocate((length + 1) * 4);
    auto* own = offsets->mutable_data_as<int32_t>();
    own[0] = 0;
    for (int64_t i = 1; i <= length; ++i) own[i] = list.value_offset(i) - first;
    const ArrayPtr items = list.values()->Slice(first, own[length]);
    if (type.id == TypeId::Array) {
      const ArrayPtr elements = convert(items, type.children[0].type, column + ".element");
      return std::make_shared<arrow::ListArray>(
          arrow::list(typed_like(type.children, {elements})[0]), length, offsets, elements,
          own_validity(list), list.null_count());
    }
    const auto& entries = static_cast<const arrow::StructArray&>(*items);
    const ArrayPtr keys = convert(entries.field(0), type.children[0].type, column + ".key");
    const ArrayPtr values = convert(entries.field(1), type.children[1].type, column + ".value");
    const auto fields = typed_like(type.children, {keys, values});
    return std::make_shared<arrow::MapArray>(std::make_shared<arrow::MapType>(fields[0], fields[1]),
                                             length, offsets, keys, values, own_validity(list),
                                             list.null_count());
  }

  [[nodiscard]] ArrayPtr convert_scalar(const ArrayPtr& array, const DataType& type,
                                        const std::string& column) const {
    const ArrowType target = arrow_type(type);
    if (array->type()->Equals(*target)) return array;
    const Type::type id = array->type_id();
    if (rules_.layout && ((id == Type::STRING_VIEW && target->id() == Type::STRING) ||
                          (id == Type::BINARY_VIEW && target->id() == Type::BINARY))) {
      if (ArrayPtr copy = with_offsets(*array, target)) return copy;
    }
    const DataType source =
        schema_from_arrow(arrow::Schema({arrow::field(column, array->type())}))[0].type;
    if (is_bytes(type.id) && source.id == type.id && !rules_.layout &&
        array->type_id() != Type::FIXED_SIZE_BINARY) {
      return array;
    }
    if (!is_convertible(source.id, type.id)) mismatch(*array, type, column);
    const auto cast = [&](const ArrayPtr& from, const ArrowType& to, const CastOptions& options) {
      auto result = cast_array(*from, to, options);
      if (result.ok()) return *std::move(result);
      fail(ErrorCode::SchemaMismatch, "Column '{}' has a value that does not fit {}: {}", column,
           to_string(type), result.status().message());
    };
    CastOptions options = CastOptions::Safe();
    if (is_timestamp(source.id) && is_timestamp(type.id)) {
      if (static_cast<const arrow::TimestampType&>(*array->type()).unit() ==
          arrow::TimeUnit::NANO) {
        return to_micros(*array, target, column);
      }
    } else if (source.id == TypeId::String && is_timestamp(type.id)) {
      return parse_timestamps(*array, type, column);
    } else if (is_integral(source.id) && type.id == TypeId::Decimal) {
      // Arrow wants room for the widest integer, whatever the values are.
      return cast(cast(array, arrow::decimal128(kMaxDecimalDigits, 0), options), target, options);
    }
    if ((source.id == TypeId::Decimal && is_floating(type.id)) ||
        (is_floating(source.id) && type.id == TypeId::Decimal))
      return convert_by_digits(*cast(array, to_arrow(source), options), source, type, column);
    const bool may_round = source.id != type.id && !is_widening(source, type) &&
                           !is_bytes(source.id) && !is_bytes(type.id) && !is_timestamp(type.id);
    if (!may_round) return cast(array, target, options);
    // Arrow's checks miss some roundings and refuse some exact values, so the way back decides.
    options.allow_float_truncate = options.allow_time_truncate = true;
    ArrayPtr result = cast(array, target, options);
    require_equal(*array, *convert_back(result, array->type()), type, column);
    return result;
  }

  /// Between decimals and floats, a number is the digits that it prints as.
  static ArrayPtr convert_by_digits(const arrow::Array& array, const DataType& source,
                                    const DataType& type, const std::string& column) {
    std::vector<std::optional<Value>> values(array.length());
    for (int64_t row = 0; row < array.length(); ++row) {
      const auto number = value_at(array, row);
      if (!number) continue;
      const std::string text = format_value(*number, source);
      values[row] = parse_value(text, type);
      if (values[row] && parse_value(format_value(*values[row], type), source) == number) continue;
      fail(ErrorCode::SchemaMismatch,
           "Column '{}' has the value {}, which {} cannot hold exactly. Cast it", column, text,
           to_string(type));
    }
    return make_array(type, values);
  }

  static ArrayPtr convert_back(ArrayPtr array, const ArrowType& type) {
    if (arrow::is_integer(array->type_id()) && arrow::is_decimal(type->id())) {
      array = unwrap(arrow::compute::Cast(*array, arrow::decimal128(kMaxDecimalDigits, 0)));
    }
    return unwrap(arrow::compute::Cast(*array, type, CastOptions::Unsafe()),
                  ErrorCode::SchemaMismatch);
  }

  static void require_equal(const arrow::Array& before, const arrow::Array& after,
                            const DataType& type, const std::string& column) {
    const auto options = arrow::EqualOptions::Defaults().nans_equal(true);
    if (before.Equals(after, options)) return;
    int64_t row = 0;
    while (row + 1 < before.length() && before.RangeEquals(row, row + 1, row, after, options))
      ++row;
    fail(ErrorCode::SchemaMismatch,
         "Column '{}' has the value {}, which {} cannot hold exactly. Round or cast it", column,
         unwrap(before.GetScalar(row))->ToString(), to_string(type));
  }

  [[nodiscard]] ArrayPtr to_micros(const arrow::Array& array, const ArrowType& target,
                                   const std::string& column) const {
    const BufferPtr values = allocate(array.length() * 8);
    const auto* nanos = array.data()->GetValues<int64_t>(1);
    auto* micros = values->mutable_data_as<int64_t>();
    for (int64_t row = 0; row < array.length(); ++row) {
      micros[row] = floor_divide(nanos[row], 1000);
      if (nanos[row] % 1000 == 0 || rules_.truncate_timestamps || array.IsNull(row)) continue;
      fail(ErrorCode::SchemaMismatch,
           "Column '{}' has the time {}, and Delta keeps only microseconds. Round it, or ask for "
           "timestamps to be truncated",
           column, unwrap(array.GetScalar(row))->ToString());
    }
    return std::make_shared<arrow::TimestampArray>(target, array.length(), values,
                                                   own_validity(array), array.null_count());
  }

  /// Arrow's parser wants a zone exactly when the type has one. Here, none means UTC.
  static ArrayPtr parse_timestamps(const arrow::Array& array, const DataType& type,
                                   const std::string& column) {
    std::vector<std::optional<Value>> values(array.length());
    for (int64_t row = 0; row < array.length(); ++row) {
      if (array.IsNull(row)) continue;
      values[row] = parse_value(bytes_at(array, row), type);
      if (values[row]) continue;
      fail(ErrorCode::SchemaMismatch, "Column '{}' has the value '{}', which is not a {}", column,
           bytes_at(array, row), to_string(type));
    }
    return make_array(type, values);
  }

  const ConvertRules& rules_;
};

}  // namespace

ArrayPtr convert(const ArrayPtr& array, const Field& field, const ConvertRules& rules) {
  return Converter(rules).convert(array, field.type, field.name);
}

void require_convertible(const Schema& from, const Schema& to) {
  for (const Field& field : from) {
    if (const auto match = find_field(to, field.name))
      check_types(field.type, to[*match].type, field.name);
  }
}

ArrowType named_like(const ArrowType& type, const DataType& target) {
  if (type->id() == arrow::Type::LIST && target.id == TypeId::Array) {
    return arrow::list(
        type->field(0)->WithType(named_like(type->field(0)->type(), target.children[0].type)));
  }
  if (type->id() == arrow::Type::MAP && target.id == TypeId::Map) {
    const auto& map = static_cast<const arrow::MapType&>(*type);
    return arrow::map(map.key_type(), named_like(map.item_type(), target.children[1].type));
  }
  if (type->id() != arrow::Type::STRUCT || type->num_fields() != std::ssize(target.children))
    return type;
  arrow::FieldVector fields = type->fields();
  const bool by_name = std::ranges::all_of(fields, [&](const auto& field) {
    return find_field(target.children, field->name()).has_value();
  });
  for (size_t i = 0; i < fields.size(); ++i) {
    const Field& match =
        target.children[by_name ? require_field(target.children, fields[i]->name()) : i];
    fields[i] = arrow::field(match.name, named_like(fields[i]->type(), match.type));
  }
  return arrow::struct_(fields);
}

Batch convert_batch(const Batch& batch, const Schema& schema) {
  if (!batch) return nullptr;
  arrow::ArrayVector columns;
  for (const Field& field : schema)
    columns.push_back(convert(batch->column(static_cast<int>(columns.size())), field, {}));
  return batch_of(schema, batch->num_rows(), std::move(columns));
}

Batch batch_of(const Schema& schema, int64_t rows, arrow::ArrayVector columns) {
  arrow::FieldVector fields;
  columns.resize(schema.size());
  for (ArrayPtr& column : columns) {
    const Field& field = schema[fields.size()];
    if (!column) column = convert(std::make_shared<arrow::NullArray>(rows), field, {});
    fields.push_back(arrow::field(field.name, column->type()));
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), rows, std::move(columns));
}

ArrayPtr values_at(ArrayPtr column, const ColumnPath& path) {
  for (const size_t child : std::span(path).subspan(1))
    column = unwrap(
        static_cast<const arrow::StructArray&>(*column).GetFlattenedField(static_cast<int>(child)));
  return column;
}

}  // namespace deltaic
