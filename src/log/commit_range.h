#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "log/served_log.h"
#include "log/snapshot.h"

namespace deltaic {

/// The commits in a range of versions, for whoever follows a table's changes.
class CommitRange {
 public:
  using Commit = ServedLog::Entry;

  CommitRange(const std::shared_ptr<Store>& store, const FeedRange& range,
              const Settings& settings);

  [[nodiscard]] int64_t first_version() const { return first_; }

  /// Defines the table as it is after the last commit.
  [[nodiscard]] const SnapshotPtr& end() const { return end_; }

  [[nodiscard]] size_t size() const { return served_.size() + times_.size(); }

  /// Its tombstones have their partition values, even if their writer left them out.
  [[nodiscard]] Commit read(size_t index) const;

  /// Throws unless the change feed was on, with the same partition columns, in all the commits.
  void require_change_feed() const;

 private:
  [[nodiscard]] SnapshotPtr snapshot(int64_t version) const;
  void require_feed_at(int64_t version, const TableDefinition& table) const;
  void require_same_layout(int64_t version, const TableDefinition& table) const;

  SnapshotPtr end_;
  int64_t first_ = 0;
  std::vector<int64_t> times_;  ///< Of commits that are read from the log when needed.
  std::vector<Commit> served_;
};

}  // namespace deltaic
