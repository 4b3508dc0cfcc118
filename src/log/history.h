#pragma once

#include "deltaic/history.h"
#include "log/snapshot.h"

namespace deltaic {

/// The commits that the log still holds up to the snapshot's, newest first.
std::vector<HistoryEntry> read_history(const Snapshot& snapshot, std::optional<int64_t> limit);

/// An ISO 8601 time that a user gave, in microseconds.
int64_t parse_time(std::string_view time);

/// The last version committed at or before an ISO 8601 time. A time before the first commit is an
/// error, and so is one after the last unless `allow_later`.
SnapshotPtr snapshot_at(const std::shared_ptr<Store>& store, const Settings& settings,
                        std::string_view time, bool allow_later);

/// The time that time travel goes by, for each of the versions from `first` to the snapshot's.
std::vector<int64_t> commit_times(const Snapshot& snapshot, int64_t first);

/// The first version committed at or after an ISO 8601 time, which may be one past the latest.
int64_t version_since(const Snapshot& latest, std::string_view time);

/// The in-commit timestamp of a commit, which must have one.
int64_t in_commit_timestamp(const Actions& commit, int64_t version);

}  // namespace deltaic
