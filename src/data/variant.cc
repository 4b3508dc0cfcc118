#include "data/variant.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_nested.h>

#include <algorithm>

#include "protocol/arrow_types.h"
#include "protocol/variant_encoding.h"

namespace deltaic {
namespace {

using arrow::Type;
using namespace variant;

std::vector<Item> decode_object(std::string_view bytes) {
  if (basic_type(bytes) != kObject) reject("a value is both an object and something else");
  const Container object(bytes);
  std::vector<Item> items;
  for (size_t i = 0; i < object.size(); ++i)
    items.push_back({object.id(i), std::string(first_value(object.from(i)))});
  return items;
}

std::string encode_scalar(const arrow::Array& array, int64_t row) {
  const arrow::DataType& type = *array.type();
  const auto raw = [&](size_t size) {
    return std::string(
        array.data()->buffers[1]->data_as<char>() + ((array.offset() + row) * type.byte_width()),
        size);
  };
  const auto fixed = [&](Primitive kind) {
    return header(kPrimitive, kind) + raw(type.byte_width());
  };
  switch (type.id()) {
    case Type::BOOL:
      return {header(kPrimitive,
                     static_cast<const arrow::BooleanArray&>(array).Value(row) ? kTrue : kFalse)};
    case Type::INT8:
      return fixed(kInt8);
    case Type::INT16:
      return fixed(kInt16);
    case Type::INT32:
      return fixed(kInt32);
    case Type::INT64:
      return fixed(kInt64);
    case Type::FLOAT:
      return fixed(kFloat);
    case Type::DOUBLE:
      return fixed(kDouble);
    case Type::DATE32:
      return fixed(kDate);
    case Type::TIME64:
      return fixed(kTime);
    case Type::TIMESTAMP: {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
      const bool zoned = !timestamp.timezone().empty();
      if (timestamp.unit() == arrow::TimeUnit::MICRO)
        return fixed(zoned ? kTimestamp : kTimestampNtz);
      if (timestamp.unit() == arrow::TimeUnit::NANO)
        return fixed(zoned ? kTimestampNanos : kTimestampNtzNanos);
      break;
    }
    case Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      const unsigned size_class =
          (decimal.precision() > 9 ? 1 : 0) + (decimal.precision() > 18 ? 1 : 0);
      return std::string{header(kPrimitive, kDecimal4 + size_class),
                         static_cast<char>(decimal.scale())} +
             raw(size_t{4} << size_class);
    }
    case Type::FIXED_SIZE_BINARY:
      if (type.byte_width() == 16) return fixed(kUuid);
      break;
    case Type::STRING_VIEW:
      return encode_bytes(kString, bytes_at(array, row));
    case Type::BINARY_VIEW:
      return encode_bytes(kBinary, bytes_at(array, row));

    default:
      break;
  }
  reject("it is shredded as " + type.ToString());
}

std::optional<std::string_view> binary_field(const arrow::StructArray& group, const char* name,
                                             int64_t row) {
  const ArrayPtr field = group.GetFieldByName(name);
  if (!field || field->IsNull(row)) return std::nullopt;
  if (!arrow::is_base_binary_like(field->type_id()) &&
      !arrow::is_binary_view_like(field->type_id())) {
    reject("its value or metadata is not binary");
  }
  return bytes_at(*field, row);
}

std::optional<std::string> rebuild(const arrow::Array& array, int64_t row, const Names& names);

std::string rebuild_object(const arrow::StructArray& shredded, int64_t row,
                           std::optional<std::string_view> others, const Names& names) {
  std::vector<Item> items = others ? decode_object(*others) : std::vector<Item>();
  for (int i = 0; i < shredded.num_fields(); ++i) {
    if (auto value = rebuild(*shredded.field(i), row, names)) {
      items.push_back({names.id_of(shredded.type()->field(i)->name()), *std::move(value)});
    }
  }
  std::ranges::sort(items, {}, [&](const Item& item) { return names.name_of(item.id); });
  return encode_container(kObject, items);
}

/// The value of a group of `value` and `typed_value`, or nothing if both are null.
std::optional<std::string> rebuild(const arrow::Array& array, int64_t row, const Names& names) {
  if (array.type_id() != Type::STRUCT) reject("a shredded value is not a group");
  if (array.IsNull(row)) return std::nullopt;
  const auto& group = static_cast<const arrow::StructArray&>(array);
  const auto value = binary_field(group, "value", row);
  const ArrayPtr typed = group.GetFieldByName("typed_value");
  if (!typed || typed->IsNull(row))
    return value ? std::optional<std::string>(*value) : std::nullopt;
  if (typed->type_id() == Type::STRUCT) {
    return rebuild_object(static_cast<const arrow::StructArray&>(*typed), row, value, names);
  }
  if (value) reject("it has both a value and a typed value");
  if (typed->type_id() != Type::LIST) return encode_scalar(*typed, row);
  const auto& list = static_cast<const arrow::ListArray&>(*typed);
  std::vector<Item> items;
  for (int64_t i = list.value_offset(row); i < list.value_offset(row + 1); ++i) {
    items.push_back({0, rebuild(*list.values(), i, names).value_or(std::string(1, kNull))});
  }
  return encode_container(kArray, items);
}

}  // namespace

ArrayPtr unshred_variant(const arrow::StructArray& stored) {
  const auto metadata = std::make_shared<arrow::BinaryBuilder>();
  const auto values = std::make_shared<arrow::BinaryBuilder>();
  arrow::StructBuilder variants(to_arrow(DataType{TypeId::Variant}), memory_pool(),
                                {metadata, values});
  for (int64_t row = 0; row < stored.length(); ++row) {
    if (stored.IsNull(row)) {
      check(variants.AppendNull());
      continue;
    }
    const std::string_view names = binary_field(stored, "metadata", row).value_or("");
    check(variants.Append());
    check(metadata->Append(names));
    check(values->Append(rebuild(stored, row, Names(names)).value_or(std::string(1, kNull))));
  }
  return unwrap(variants.Finish());
}

}  // namespace deltaic
