#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/arrow.h"
#include "base/json.h"
#include "base/json_value.h"
#include "deltaic/batch_stream.h"
#include "deltaic/schema.h"

namespace deltaic {

// The mapping between Delta's types and CrateDB's.

/// The schema under names that CrateDB takes. Throws for one that must change, unless `may_rename`.
Schema with_crate_names(Schema schema, bool may_rename);

/// Whether a column's values can decide how CrateDB must declare it, or that it cannot hold them.
bool needs_survey(const Field& field);

/// Marks the fields whose values need a wider declaration. Throws for microseconds, unless they may
/// go.
void survey(const arrow::Array& values, Field& field, bool may_truncate);

/// The columns as CREATE TABLE has them.
std::string crate_columns(const Schema& schema);

/// The Delta types for what SHOW CREATE TABLE gives, or for any list of columns in parentheses.
Schema parse_crate_columns(std::string_view text);

/// The Delta type for an entry of `col_types`. Objects and unbounded numbers are text.
DataType type_of_crate_id(const JsonValue& id);

void write_crate_value(JsonWriter& out, const arrow::Array& values, int64_t row,
                       const DataType& type);

}  // namespace deltaic
