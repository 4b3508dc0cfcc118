#pragma once

#include <arrow/array/builder_base.h>

#include "files/text_values.h"
#include "protocol/arrow_types.h"

namespace deltaic {

/// Appends the value that some text spells to a builder of a scalar type's Arrow type, with
/// strings as offsets. Returns false if it spells none.
using AppendText = bool (*)(arrow::ArrayBuilder&, const DataType&, std::string_view text,
                            TextStyle style);

AppendText text_appender(TypeId type);

/// The same for many. Returns the number that it appended, which stops short at one that does not
/// fit.
size_t append_texts(arrow::ArrayBuilder& builder, const DataType& type, ColumnTexts texts,
                    TextStyle style);

/// Returns false, and appends nothing, if there is no value.
template <class Builder, class T>
bool append_present(arrow::ArrayBuilder& builder, const std::optional<T>& value) {
  if (value) check(static_cast<Builder&>(builder).Append(*value));
  return value.has_value();
}

std::unique_ptr<arrow::ArrayBuilder> make_builder(const DataType& type);

/// Makes room for so many times what the builder holds, and a little more.
void reserve_times(arrow::ArrayBuilder& builder, double times);

/// The known type if text is better read straight as that, else the guessed one.
DataType type_to_read(const TypeGuess& guess, const DataType* known);

}  // namespace deltaic
