#include "format/column_reader.h"

#include <arrow/array.h>

namespace deltaic {

ArrayPtr select_rows(const ArrayPtr& array, const RowSelection& rows) {
  if (!rows.picked) return array;
  const auto indexes = arrow::Buffer::Wrap(rows.picked->data(), rows.picked->size());
  return take(array, std::make_shared<arrow::UInt32Array>(rows.size(), indexes));
}

}  // namespace deltaic
