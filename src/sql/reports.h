#pragma once

#include <optional>
#include <string>

#include "sql/session.h"

namespace deltaic {

/// The rows that DESCRIBE gives, or `table_changes`.
SourcePtr report(Execution& run, const TableName& table);

/// With the columns of Spark's DESCRIBE DETAIL, and if `in_full` the version, row count and schema.
Batch detail_row(const Snapshot& snapshot, const std::optional<std::string>& name, bool in_full);

/// With the columns of Spark's DESCRIBE HISTORY.
Batch history_rows(const Snapshot& snapshot, std::optional<int64_t> limit);

/// The time of the snapshot's commit, as text. A shared table does not tell it.
std::optional<std::string> last_modified(const Snapshot& snapshot);

}  // namespace deltaic
