#pragma once

// The ways in which a write replaces whole files. Each records in the transaction what it read and
// removed, once the new rows are in their files. `base` is null for a new table.

#include "data/file_set.h"
#include "engine/syntax.h"
#include "log/transaction.h"

namespace deltaic {

void overwrite_everything(const SnapshotPtr& base, Transaction& transaction);

/// Replaces the partitions that `written` has rows for.
void overwrite_partitions(const SnapshotPtr& base, const std::vector<AddFile>& written,
                          Transaction& transaction);

/// Throws unless the condition is true for every row of `written`.
void require_all_match(const std::shared_ptr<Store>& store, const FileSet& written,
                       const Expr& condition, const WriteOptions& options,
                       const Settings& settings);

}  // namespace deltaic
