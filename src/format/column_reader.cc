#include "format/column_reader.h"

#include <arrow/array.h>

namespace deltaic {

ArrayPtr select_rows(const ArrayPtr& array, const RowSelection& rows) {
  return rows.picked ? take(array, *rows.picked) : array;
}

}  // namespace deltaic
