#include "data/variant.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_nested.h>

#include <algorithm>

#include "base/fail.h"
#include "protocol/arrow_types.h"

namespace deltaic {
namespace {

using arrow::Type;

enum Basic : uint8_t { kPrimitive, kShortString, kObject, kArray };

enum Primitive : uint8_t {
  kNull,
  kTrue,
  kFalse,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kDouble,
  kDecimal4,
  kDecimal8,
  kDecimal16,
  kDate,
  kTimestamp,
  kTimestampNtz,
  kFloat,
  kBinary,
  kString,
  kTime,
  kTimestampNanos,
  kTimestampNtzNanos,
  kUuid,
};

constexpr size_t kLongestShortString = 63;

[[noreturn]] void reject(std::string_view reason) {
  fail(ErrorCode::Corrupt, "a variant is malformed: {}", reason);
}

std::string_view part_of(std::string_view bytes, size_t first, size_t size) {
  if (first > bytes.size() || size > bytes.size() - first) reject("it ends too early");
  return bytes.substr(first, size);
}

size_t unsigned_at(std::string_view bytes, size_t first, size_t width) {
  size_t value = 0;
  std::memcpy(&value, part_of(bytes, first, width).begin(), width);
  return value;
}

void put_unsigned(std::string& out, size_t value, size_t width) {
  out.append(reinterpret_cast<const char*>(&value), width);
}

size_t width_for(size_t value) { return std::max<size_t>((std::bit_width(value) + 7) / 8, 1); }

char header(Basic basic, size_t details) { return static_cast<char>((details << 2U) | basic); }

/// The dictionary of field names.
class Names {
 public:
  explicit Names(std::string_view metadata)
      : bytes_(metadata),
        width_((unsigned_at(metadata, 0, 1) >> 6U) + 1),
        count_(unsigned_at(metadata, 1, width_)) {}

  [[nodiscard]] std::string_view name_of(size_t id) const {
    if (id >= count_) reject("a field's id is not in its metadata");
    const size_t first = unsigned_at(bytes_, 1 + ((id + 1) * width_), width_);
    const size_t end = unsigned_at(bytes_, 1 + ((id + 2) * width_), width_);
    return part_of(bytes_, 1 + ((count_ + 2) * width_) + first, end - first);
  }

  [[nodiscard]] size_t id_of(std::string_view name) const {
    for (size_t id = 0; id < count_; ++id) {
      if (name_of(id) == name) return id;
    }
    reject("a shredded field is not in its metadata");
  }

 private:
  std::string_view bytes_;
  size_t width_;
  size_t count_;
};

struct Item {
  size_t id;  ///< Unused in an array.
  std::string value;
};

std::string encode_container(Basic basic, const std::vector<Item>& items) {
  size_t total = 0;
  size_t highest_id = 0;
  for (const Item& item : items) {
    total += item.value.size();
    highest_id = std::max(highest_id, item.id);
  }
  const size_t large = items.size() > 255 ? 1 : 0;
  const size_t offset_width = width_for(total);
  const size_t id_width = basic == kObject ? width_for(highest_id) : 0;
  const size_t layout = basic == kObject ? (large << 2U) | (id_width - 1) : large;
  std::string out(1, header(basic, (layout << 2U) | (offset_width - 1)));
  put_unsigned(out, items.size(), large != 0 ? 4 : 1);
  for (const Item& item : items) put_unsigned(out, item.id, id_width);
  size_t offset = 0;
  for (const Item& item : items)
    put_unsigned(out, std::exchange(offset, offset + item.value.size()), offset_width);
  put_unsigned(out, total, offset_width);
  for (const Item& item : items) out += item.value;
  return out;
}

std::vector<Item> decode_object(std::string_view bytes) {
  const size_t head = unsigned_at(bytes, 0, 1);
  if ((head & 3U) != kObject) reject("a value is both an object and something else");
  const size_t offset_width = ((head >> 2U) & 3U) + 1;
  const size_t id_width = ((head >> 4U) & 3U) + 1;
  const size_t count_width = (head & 0x40U) != 0 ? 4 : 1;
  const size_t count = unsigned_at(bytes, 1, count_width);
  const size_t offsets_at = 1 + count_width + (count * id_width);
  std::vector<size_t> offsets;
  for (size_t i = 0; i <= count; ++i)
    offsets.push_back(unsigned_at(bytes, offsets_at + (i * offset_width), offset_width));
  // Values may lie in any order, so each ends where the next higher offset starts.
  std::vector<size_t> sorted = offsets;
  std::ranges::sort(sorted);
  std::vector<Item> items;
  for (size_t i = 0; i < count; ++i) {
    const auto end = std::ranges::upper_bound(sorted, offsets[i]);
    if (end == sorted.end()) reject("a field lies outside its object");
    items.push_back(
        {unsigned_at(bytes, 1 + count_width + (i * id_width), id_width),
         std::string(part_of(bytes, offsets_at + ((count + 1) * offset_width) + offsets[i],
                             *end - offsets[i]))});
  }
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
    case Type::BINARY_VIEW: {
      const std::string_view bytes = bytes_at(array, row);
      const bool is_string = type.id() == Type::STRING_VIEW;
      if (is_string && bytes.size() <= kLongestShortString)
        return header(kShortString, bytes.size()) + std::string(bytes);
      std::string out(1, header(kPrimitive, is_string ? kString : kBinary));
      put_unsigned(out, bytes.size(), 4);
      return out += bytes;
    }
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
