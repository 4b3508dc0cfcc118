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

bool append_field(arrow::ArrayBuilder& builder, const DataType& type, std::string_view text,
                  TextStyle style) {
  if (text.data() != nullptr) return text_appender(type.id)(builder, type, text, style);
  check(builder.AppendNull());
  return true;
}

/// Appends at once each run of the values that `read_usual` takes.
template <class Builder, class Value, class Read>
size_t append_runs(arrow::ArrayBuilder& builder, const DataType& type, ColumnTexts texts,
                   TextStyle style, Read read_usual) {
  std::array<Value, 256> run;
  for (size_t row = 0; row < texts.count;) {
    const size_t most = std::min(run.size(), texts.count - row);
    size_t count = 0;
    while (count < most && read_usual(texts[row + count], run[count])) ++count;
    if (count > 0) check(static_cast<Builder&>(builder).AppendValues(run.data(), count));
    row += count;
    if (count < most && !append_field(builder, type, texts[row++], style)) return row - 1;
  }
  return texts.count;
}

bool read_long(std::string_view text, int64_t& value) {
  const SimpleNumber number(text);
  if (!number || number.places() > 0) return false;
  value = static_cast<int64_t>(number.unscaled()) * (number.is_negative() ? -1 : 1);
  return true;
}

bool read_double(std::string_view text, double& value) {
  // Up to 15 digits, both sides of the division are exact, so it rounds once.
  constexpr size_t kLongestExact = 15;
  if (text.size() > kLongestExact) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    return error == std::errc() && end == text.end();
  }
  const SimpleNumber number(text);
  if (!number) return false;
  value = static_cast<double>(number.unscaled()) /
          static_cast<double>(SimpleNumber::ten_to(number.places())) *
          (number.is_negative() ? -1 : 1);
  return true;
}

size_t append_strings(arrow::StringBuilder& builder, ColumnTexts texts) {
  int64_t bytes = 0;
  for (size_t row = 0; row < texts.count; ++row) bytes += std::ssize(texts[row]);
  check(builder.Reserve(static_cast<int64_t>(texts.count)));
  check(builder.ReserveData(bytes));
  for (size_t row = 0; row < texts.count; ++row) {
    if (texts[row].data() == nullptr) {
      builder.UnsafeAppendNull();
    } else {
      builder.UnsafeAppend(texts[row]);
    }
  }
  return texts.count;
}

}  // namespace

size_t append_texts(arrow::ArrayBuilder& builder, const DataType& type, ColumnTexts texts,
                    TextStyle style) {
  const auto read_micros = [&](std::string_view text, int64_t& micros) {
    const auto moment = !text.empty() && is_digit(text[0]) && text.back() > ' '
                            ? read_moment(text, style.day_first)
                            : std::nullopt;
    if (moment) micros = moment->micros;
    return moment.has_value();
  };
  if (type.id == TypeId::String)
    return append_strings(static_cast<arrow::StringBuilder&>(builder), texts);
  if (type.id == TypeId::Long)
    return append_runs<arrow::Int64Builder, int64_t>(
        builder, type, texts, style, [](auto text, auto& value) { return read_long(text, value); });
  if (type.id == TypeId::Double && !style.decimal_comma)
    return append_runs<arrow::DoubleBuilder, double>(
        builder, type, texts, style,
        [](auto text, auto& value) { return read_double(text, value); });
  if (type.id == TypeId::Timestamp || type.id == TypeId::TimestampNtz)
    return append_runs<arrow::TimestampBuilder, int64_t>(builder, type, texts, style, read_micros);
  if (type.id == TypeId::Date)
    return append_runs<arrow::Date32Builder, int32_t>(
        builder, type, texts, style, [&](auto text, int32_t& day) {
          int64_t micros = 0;
          const bool is_read = read_micros(text, micros);
          day = static_cast<int32_t>(micros / kMicrosPerDay);
          return is_read;
        });
  size_t row = 0;
  while (row < texts.count && append_field(builder, type, texts[row], style)) ++row;
  return row;
}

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

void reserve_times(arrow::ArrayBuilder& builder, double times) {
  const auto more = [&](int64_t held) {
    return static_cast<int64_t>(static_cast<double>(held) * (times - 1) * 1.1);
  };
  check(builder.Reserve(more(builder.length())));
  if (auto* strings = dynamic_cast<arrow::StringBuilder*>(&builder))
    check(strings->ReserveData(more(strings->value_data_length())));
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
