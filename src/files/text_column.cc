#include "files/text_column.h"

#include <arrow/builder.h>
#include <arrow/util/decimal.h>

#include "base/text.h"
#include "files/text_values.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

template <class Parse>
auto with_any_marks(std::string_view text, TextStyle style, Parse parse) {
  const auto value = style.decimal_comma ? std::nullopt : parse(text);
  return value ? value : parse(plain_number(text, style.decimal_comma));
}

bool append_string(arrow::ArrayBuilder& builder, const DataType& /*type*/, std::string_view text,
                   TextStyle /*style*/) {
  return append_present<arrow::StringBuilder>(builder, std::optional(text));
}

template <TypeId Id>
bool append_typed(arrow::ArrayBuilder& builder, const DataType& type, std::string_view text,
                  TextStyle style) {
  text = trim(text);
  if (is_null_marker(text)) return builder.AppendNull().ok();
  if constexpr (Id == TypeId::Boolean) {
    return append_present<arrow::BooleanBuilder>(
        builder, text == "0" || text == "1" ? text == "1" : read_boolean(text));
  } else if constexpr (Id == TypeId::Integer) {
    return append_present<arrow::Int32Builder>(builder, parse_number<int32_t>(text));
  } else if constexpr (Id == TypeId::Long) {
    return append_present<arrow::Int64Builder>(builder,
                                               with_any_marks(text, style, parse_number<int64_t>));
  } else if constexpr (Id == TypeId::Float) {
    return append_present<arrow::FloatBuilder>(builder,
                                               with_any_marks(text, style, parse_number<float>));
  } else if constexpr (Id == TypeId::Double) {
    return append_present<arrow::DoubleBuilder>(builder,
                                                with_any_marks(text, style, parse_number<double>));
  } else if constexpr (Id == TypeId::Decimal) {
    const auto value = with_any_marks(
        text, style, [&](std::string_view number) { return parse_decimal(number, type.scale); });
    return value && append_present<arrow::Decimal128Builder>(
                        builder, std::optional(
                                     arrow::Decimal128(reinterpret_cast<const uint8_t*>(&*value))));
  } else {
    const auto moment = read_moment(text, style.day_first);
    if (!moment) return false;
    if (Id == TypeId::Date)
      return append_present<arrow::Date32Builder>(
          builder, std::optional(static_cast<int32_t>(moment->micros / kMicrosPerDay)));
    return append_present<arrow::TimestampBuilder>(builder, std::optional(moment->micros));
  }
}

}  // namespace

AppendText text_appender(TypeId type) {
  switch (type) {
    case TypeId::Boolean:
      return append_typed<TypeId::Boolean>;
    case TypeId::Integer:
      return append_typed<TypeId::Integer>;
    case TypeId::Long:
      return append_typed<TypeId::Long>;
    case TypeId::Float:
      return append_typed<TypeId::Float>;
    case TypeId::Double:
      return append_typed<TypeId::Double>;
    case TypeId::Decimal:
      return append_typed<TypeId::Decimal>;
    case TypeId::Date:
      return append_typed<TypeId::Date>;
    case TypeId::Timestamp:
    case TypeId::TimestampNtz:
      return append_typed<TypeId::Timestamp>;
    case TypeId::String:
      return append_string;
    default:
      return [](arrow::ArrayBuilder& builder, const DataType&, std::string_view text, TextStyle) {
        return is_null_marker(trim(text)) && builder.AppendNull().ok();
      };
  }
}

std::unique_ptr<arrow::ArrayBuilder> make_builder(const DataType& type) {
  return unwrap(arrow::MakeBuilder(to_arrow(type), memory_pool()));
}

DataType type_to_read(const TypeGuess& guess, const DataType* known) {
  DataType guessed = guess.type();
  if (known == nullptr) return guessed;
  const bool rounds_once =
      is_numeric(guessed.id) && (is_floating(known->id) || known->id == TypeId::Decimal);
  if (known->id == TypeId::String || known->id == TypeId::Boolean || rounds_once) return *known;
  return guess.is_empty() ? DataType{TypeId::Void} : guessed;
}

}  // namespace deltaic
