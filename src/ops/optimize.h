#pragma once

#include "deltaic/upkeep.h"
#include "deltaic/write_options.h"
#include "log/snapshot.h"

namespace deltaic {

/// Rewrites small or badly placed files in one commit that changes no row. Appends never defeat it.
OptimizeResult optimize(const SnapshotPtr& base, const OptimizeOptions& request,
                        const WriteOptions& options);

// The same in steps, for one that is spread over processes.

/// Groups of files, each of which can be rewritten on its own.
std::vector<std::vector<AddFile>> plan_rewrites(const SnapshotPtr& base,
                                                const OptimizeOptions& request);
std::vector<AddFile> rewrite_group(const SnapshotPtr& base, const OptimizeOptions& request,
                                   std::vector<AddFile> group);
OptimizeResult commit_rewrites(const SnapshotPtr& base, const OptimizeOptions& request,
                               const std::vector<AddFile>& removed, std::vector<AddFile> added);

/// After a commit that added `written` to a table with auto-compaction: compacts those of their
/// partitions that have many small files. The commit stands, so a failure is not reported.
void compact_if_due(const std::shared_ptr<Store>& store, const TableDefinition& table,
                    const std::vector<AddFile>& written, const Settings& settings) noexcept;

}  // namespace deltaic
