#pragma once

#include "deltaic/table.h"

namespace deltaic {

/// One row with the columns of Spark's DESCRIBE DETAIL, and the version, row count and schema.
BatchStream detail_row(const Table& table);

/// The same for people.
std::string detail_text(const Table& table);

BatchStream history_rows(const Table& table, std::optional<int64_t> limit);

/// Such as "1.5 MB".
std::string format_size(int64_t bytes);

}  // namespace deltaic
