#include "data/string_lengths.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "protocol/arrow_types.h"

namespace deltaic {
namespace {

ArrayPtr fit_strings(const arrow::Array& strings, const DataType& declared,
                     const std::optional<std::string>& column) {
  const bool is_padded = declared.scale != 0;
  arrow::StringBuilder builder(memory_pool());
  std::string text;
  for (int64_t row = 0; row < strings.length(); ++row) {
    if (strings.IsNull(row)) {
      check(builder.AppendNull());
      continue;
    }
    text = bytes_at(strings, row);
    int64_t length = std::ssize(text) - std::ranges::count_if(text, is_utf8_continuation);
    for (; column && length > declared.precision && text.ends_with(' '); --length) text.pop_back();
    if (column && length > declared.precision) {
      fail(ErrorCode::ConstraintViolated,
           "Column '{}' is {}({}), but the data has {} characters there", *column,
           is_padded ? "char" : "varchar", declared.precision, length);
    }
    if (is_padded && length < declared.precision) text.append(declared.precision - length, ' ');
    check(builder.Append(text));
  }
  return unwrap(builder.Finish());
}

}  // namespace

ArrayPtr fit_string_lengths(const ArrayPtr& array, const DataType& declared,
                            const std::optional<std::string>& column) {
  if (declared.id == TypeId::String && declared.precision > 0)
    return fit_strings(*array, declared, column);
  // A map's child is the struct of its entries.
  const Schema children =
      array->type_id() == arrow::Type::MAP
          ? Schema{{"entry", {.id = TypeId::Struct, .children = declared.children}}}
          : declared.children;
  const auto data = array->data()->Copy();
  for (size_t i = 0; i < std::min(children.size(), data->child_data.size()); ++i) {
    data->child_data[i] =
        fit_string_lengths(arrow::MakeArray(data->child_data[i]), children[i].type,
                           column ? std::optional(*column + "." + children[i].name) : column)
            ->data();
  }
  return arrow::MakeArray(data);
}

}  // namespace deltaic
