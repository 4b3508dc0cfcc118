#pragma once

#include "format/file_reader.h"

namespace deltaic {

// Spark before 3, and later in its LEGACY mode, counts the days before October 1582 by the Julian
// calendar.

/// Whether a column of the file has such dates or times, so that neither its bytes nor its
/// statistics mean what they say.
bool has_legacy_calendar(const ParquetFile& file, const parquet::arrow::SchemaField& field);

/// The values of such a column, with the dates and times that were written. Throws for a time that
/// cannot be told.
ArrayPtr from_legacy_calendar(const ParquetFile& file, const parquet::arrow::SchemaField& field,
                              const ArrayPtr& values);

}  // namespace deltaic
