#pragma once

// The mapping between Delta's types and Arrow's.

#include <span>

#include "base/arrow.h"
#include "deltaic/schema.h"
#include "protocol/value.h"

namespace deltaic {

/// How Arrow holds values, where it has a choice.
enum class Layout : uint8_t {
  Offsets,
  Views,
  Compact,  ///< Views, and 64 bits for the decimals that fit. Only the SQL engine takes this.
};

ArrowType to_arrow(const DataType& type, Layout layout = Layout::Offsets);

/// Without the fields' metadata, which would follow the rows into other tables.
std::shared_ptr<arrow::Schema> to_arrow(const Schema& schema, Layout layout);

/// An array of a scalar type. Nothing stands for null.
ArrayPtr make_array(const DataType& type, std::span<const std::optional<Value>> values);

using ValueRow = std::vector<std::optional<Value>>;

/// A few rows of scalar columns.
std::shared_ptr<arrow::RecordBatch> make_batch(const Schema& schema,
                                               const std::vector<ValueRow>& rows);

/// A value of an array whose type is one that `to_arrow` gives for a scalar type.
std::optional<Value> value_at(const arrow::Array& array, int64_t row);

/// The bytes of a string or binary in any layout.
std::string_view bytes_at(const arrow::Array& array, int64_t row);

/// Marks a column whose one value is text of many lines, to be shown as it is.
constexpr auto kProseKey = "deltaic.prose";
std::shared_ptr<arrow::RecordBatch> make_prose(const std::string& name, const std::string& text);

}  // namespace deltaic
