#pragma once

#include <string>
#include <vector>

#include "deltaic/table.h"

// For an engine that spreads work over processes: a driver plans, workers run the tasks, and the
// driver makes one commit. Tasks, jobs and receipts are text, to be passed on as it is. It holds
// the table's address, so the query of a URL too, but not the settings, which each process gives.

namespace deltaic {

/// Tasks of about `task_bytes` each, which together give the rows of the scan. Its limit is unused.
std::vector<std::string> plan_scan(const Table& table, const ScanOptions& options,
                                   int64_t task_bytes);

/// The same for the rows that the commits after `version`, up to the table's own, have appended.
/// One that changed rows is an error, unless `skips_changes`, as is a change of the columns.
std::vector<std::string> plan_appended(const Table& table, int64_t version, bool skips_changes,
                                       int64_t task_bytes);

BatchStream read_task(std::string_view task, const Settings& settings = {});

/// A job that writes rows of `schema`. Nothing is stored yet. It takes no `replace_where`.
std::string plan_write(std::string_view location, const Schema& schema, const WriteOptions& options,
                       const Settings& settings = {});

/// Writes files, and gives a receipt. Only those whose receipt is committed become part of the
/// table, so a task can be repeated freely.
std::string write_task(std::string_view job, BatchStream rows, const Settings& settings = {});

/// Commit each receipt at most once. This never deletes a file, whatever the outcome.
WriteResult commit_write(std::string_view job, const std::vector<std::string>& receipts,
                         const CommitOptions& options = {}, const Settings& settings = {});

/// Deletes the files of receipts that were never passed to a commit. `VACUUM` finds any others.
void abort_write(const std::vector<std::string>& receipts, const Settings& settings = {});

std::vector<std::string> plan_optimize(const Table& table, const OptimizeOptions& request = {});

/// Gives a receipt.
std::string optimize_task(std::string_view task, const Settings& settings = {});

/// `table` and `request` are those of the plan. It fails if a rewritten file has changed since.
OptimizeResult commit_optimize(const Table& table, const OptimizeOptions& request,
                               const std::vector<std::string>& receipts);

}  // namespace deltaic
