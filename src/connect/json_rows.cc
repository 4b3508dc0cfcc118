#include "connect/json_rows.h"

#include <arrow/builder.h>
#include <arrow/record_batch.h>
#include <arrow/util/decimal.h>

#include <cstdint>
#include <optional>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/json.h"
#include "base/json_parser.h"
#include "files/text_column.h"
#include "net/crypto.h"
#include "protocol/schema.h"
#include "protocol/variant_json.h"

namespace deltaic {
namespace {

using json::json_type;

constexpr size_t kLongestShownValue = 80;

/// Also takes 1.0 and 1e3.
template <class T>
std::optional<T> whole_number(std::string_view text) {
  if (const auto plain = parse_number<T>(text)) return plain;
  const auto wide = parse_decimal(text, 0);
  if (!wide || *wide != static_cast<T>(*wide)) return std::nullopt;
  return static_cast<T>(*wide);
}

[[noreturn]] void reject(const Field& field, std::string_view text) {
  fail(ErrorCode::InvalidInput, "'{}' is {}, which cannot hold {}", field.name,
       to_string(field.type), to_json_string(text.substr(0, kLongestShownValue)));
}

void append_null(const Field& field, arrow::ArrayBuilder& builder) {
  if (!field.nullable) fail(ErrorCode::InvalidInput, "'{}' cannot be null", field.name);
  check(builder.AppendNull());
}

}  // namespace

class JsonRows::Impl {
 public:
  Impl(const Schema& schema, JsonStyle own_style)
      : row{"", struct_type(schema)}, style(own_style), rows(make_builder(row.type)) {}

  void add(json::value value, const Field& field, arrow::ArrayBuilder& builder) const {
    const json_type kind = value.type();
    const DataType& type = field.type;
    if (kind == json_type::null && value.is_null()) return append_null(field, builder);
    if (type.id == TypeId::Struct && kind == json_type::object) {
      add_struct(value.get_object(), type.children, builder);
    } else if (type.id == TypeId::Array && kind == json_type::array) {
      auto& list = static_cast<arrow::ListBuilder&>(builder);
      check(list.Append());
      for (auto item : value.get_array())
        add(item.value(), type.children[0], *list.value_builder());
    } else if (type.id == TypeId::Map && kind == json_type::object) {
      auto& map = static_cast<arrow::MapBuilder&>(builder);
      check(map.Append());
      for (auto member : value.get_object()) {
        add_scalar(member.unescaped_key(), type.children[0], *map.key_builder());
        add(member.value(), type.children[1], *map.item_builder());
      }
    } else if (type.id == TypeId::Variant) {
      const auto [metadata, bytes] = variant_from_json(json_text(value));
      check(static_cast<arrow::StructBuilder&>(builder).Append());
      append_present<arrow::BinaryBuilder>(*builder.child(0),
                                           std::optional<std::string_view>(metadata));
      append_present<arrow::BinaryBuilder>(*builder.child(1),
                                           std::optional<std::string_view>(bytes));
    } else if (kind == json_type::string) {
      add_scalar(value.get_string(), field, builder);
    } else {
      const std::string_view text = json_text(value);
      if (type.id == TypeId::Binary || (type.id == TypeId::String && !is_valid_json(text)))
        reject(field, text);
      add_scalar(text, field, builder);
    }
  }

  void add_struct(json::object object, const Schema& fields, arrow::ArrayBuilder& builder) const {
    check(static_cast<arrow::StructBuilder&>(builder).Append());
    size_t expected = 0;
    size_t filled = 0;
    for (auto member : object) {
      const std::string_view key = member.unescaped_key();
      const auto index = expected < fields.size() && fields[expected].name == key
                             ? expected
                             : find_field(fields, key);
      if (!index) {
        if (style.ignores_unknown_keys || member.value().is_null()) continue;
        fail(ErrorCode::InvalidInput, "There is no column for the key '{}'", key);
      }
      arrow::ArrayBuilder& child = *builder.child(static_cast<int>(*index));
      if (child.length() == builder.length())
        fail(ErrorCode::InvalidInput, "The key '{}' appears twice", key);
      add(member.value(), fields[*index], child);
      expected = *index + 1;
      ++filled;
    }
    for (int i = 0; filled < fields.size() && i < builder.num_children(); ++i) {
      if (builder.child(i)->length() < builder.length()) append_null(fields[i], *builder.child(i));
    }
  }

  void add_scalar(std::string_view text, const Field& field, arrow::ArrayBuilder& builder) const {
    if (!try_add(text, field.type, builder)) reject(field, text);
  }

  bool try_add(std::string_view text, const DataType& type, arrow::ArrayBuilder& builder) const {
    switch (type.id) {
      case TypeId::Boolean:
        return (text == "true" || text == "false") &&
               append_present<arrow::BooleanBuilder>(builder, std::optional(text == "true"));
      case TypeId::Byte:
        return append_present<arrow::Int8Builder>(builder, whole_number<int8_t>(text));
      case TypeId::Short:
        return append_present<arrow::Int16Builder>(builder, whole_number<int16_t>(text));
      case TypeId::Integer:
        return append_present<arrow::Int32Builder>(builder, whole_number<int32_t>(text));
      case TypeId::Long:
        return append_present<arrow::Int64Builder>(builder, whole_number<int64_t>(text));
      case TypeId::Float:
        return append_present<arrow::FloatBuilder>(builder, parse_number<float>(text));
      case TypeId::Double:
        return append_present<arrow::DoubleBuilder>(builder, parse_number<double>(text));
      case TypeId::Decimal: {
        const auto value = parse_decimal(text, type.scale);
        return value && fits(*value, type) &&
               append_present<arrow::Decimal128Builder>(
                   builder,
                   std::optional(arrow::Decimal128(reinterpret_cast<const uint8_t*>(&*value))));
      }
      case TypeId::String:
        return append_present<arrow::StringBuilder>(builder, std::optional(text));
      case TypeId::Binary:
        return append_present<arrow::BinaryBuilder>(builder, from_base64(text));
      case TypeId::Date: {
        const auto micros = to_micros(text, kMicrosPerDay);
        return micros && *micros % kMicrosPerDay == 0 &&
               append_present<arrow::Date32Builder>(
                   builder, std::optional(static_cast<int32_t>(*micros / kMicrosPerDay)));
      }
      default:
        return is_timestamp(type.id) &&
               append_present<arrow::TimestampBuilder>(builder, to_micros(text, 1));
    }
  }

  [[nodiscard]] std::optional<int64_t> to_micros(std::string_view text, int64_t unit) const {
    if (auto count = parse_number<int64_t>(text)) {
      if (__builtin_mul_overflow(*count, style.counts_millis ? kMicrosPerMilli : unit, &*count))
        return std::nullopt;
      return count;
    }
    const auto time = parse_timestamp(text);
    if (!time) return std::nullopt;
    if (!time->exact && !style.truncates_timestamps)
      fail(ErrorCode::InvalidInput, "{} has nanoseconds. --truncate_timestamps drops them", text);
    return time->micros;
  }

  const Field row;
  const JsonStyle style;
  const std::unique_ptr<arrow::ArrayBuilder> rows;
  JsonParser parser;
};

JsonRows::JsonRows(const Schema& schema, JsonStyle style)
    : impl_(std::make_unique<Impl>(schema, style)) {}

JsonRows::~JsonRows() = default;

void JsonRows::add_object(std::string_view text) try {
  json::document document = impl_->parser.parse(text);
  impl_->add_struct(document.get_object(), impl_->row.type.children, *impl_->rows);
  if (!document.at_end()) fail(ErrorCode::InvalidInput, "More follows the JSON object");
} catch (const simdjson::simdjson_error& error) {
  fail(ErrorCode::InvalidInput, "It is not a JSON object. {}", error.what());
}

void JsonRows::add_lists(std::string_view text, std::string_view key) try {
  const Schema& fields = impl_->row.type.children;
  json::document document = impl_->parser.parse(text);
  for (auto row : document[key].get_array()) {
    check(static_cast<arrow::StructBuilder&>(*impl_->rows).Append());
    int column = 0;
    for (auto value : row.get_array()) {
      if (column++ < std::ssize(fields))
        impl_->add(value.value(), fields[column - 1], *impl_->rows->child(column - 1));
    }
    if (column != std::ssize(fields))
      fail(ErrorCode::InvalidInput, "A row has {} values for {} columns", column, fields.size());
  }
} catch (const simdjson::simdjson_error& error) {
  fail(ErrorCode::InvalidInput, "The rows are not valid JSON. {}", error.what());
}

Batch JsonRows::finish() {
  return unwrap(arrow::RecordBatch::FromStructArray(unwrap(impl_->rows->Finish())));
}

}  // namespace deltaic
