#include "log/commit_range.h"

#include <map>
#include <string_view>
#include <utility>

#include "base/fail.h"
#include "log/history.h"
#include "protocol/properties.h"

namespace deltaic {

CommitRange::CommitRange(const std::shared_ptr<Store>& store, const FeedRange& range,
                         const Settings& settings) {
  if (const ServedLog* served = ServedLog::of(*store)) {
    served_ = served->changes(range);
    first_ = served_.front().version;
    end_ = Snapshot::of(store, settings, served_.back().version, std::move(served_.back().actions));
    served_.pop_back();
    return;
  }
  end_ = Snapshot::load(store, settings);
  first_ =
      range.first_time ? version_since(*end_, *range.first_time) : range.first_version.value_or(0);
  if (first_ < 0 || (first_ > end_->version() && !range.allow_later)) {
    fail(ErrorCode::VersionNotFound,
         "The changes of {} cannot start at version {}. Its latest is {}", store->locate(), first_,
         end_->version());
  }
  if (range.last_version && *range.last_version < first_ && !range.first_time)
    fail(ErrorCode::InvalidArgument, "The changes start at version {}, after their end at {}",
         first_, *range.last_version);
  if (range.last_time) end_ = snapshot_at(store, settings, *range.last_time, true);
  if (range.last_version && *range.last_version < end_->version())
    end_ = snapshot(*range.last_version);
  if (first_ <= end_->version()) times_ = commit_times(*end_, first_);
}

SnapshotPtr CommitRange::snapshot(int64_t version) const {
  return Snapshot::load(end_->store(), end_->settings(), version);
}

CommitRange::Commit CommitRange::read(size_t index) const {
  if (!served_.empty()) return served_[index];
  const int64_t version = first_ + static_cast<int64_t>(index);
  Commit commit{version, times_[index], read_actions(*end_->store(), commit_path(version))};
  std::map<std::string_view, RemoveFile*> incomplete;
  for (RemoveFile& file : commit.actions.removes) {
    if (!file.partition_values && file.data_change) incomplete[file.path] = &file;
  }
  if (incomplete.empty() || end_->definition().partition_columns.empty()) return commit;
  snapshot(version - 1)->for_each_file(false, [&](AddFile&& file) {
    if (const auto found = incomplete.find(file.path); found != incomplete.end())
      found->second->partition_values = std::move(file.partition_values);
  });
  return commit;
}

void CommitRange::require_change_feed() const {
  if (times_.empty()) return;
  require_feed_at(first_, snapshot(first_)->definition());
  for (int64_t version = first_; version <= end_->version(); ++version) {
    const Actions commit = read_actions(*end_->store(), commit_path(version));
    if (commit.metadata.empty()) continue;
    require_feed_at(version, {end_->definition().protocol, commit.metadata.back()});
    if (!commit.removes.empty() && version == first_)
      require_same_layout(version, snapshot(version - 1)->definition());
  }
}

void CommitRange::require_feed_at(int64_t version, const TableDefinition& table) const {
  if (!property_flag(table.properties(), property::kChangeDataFeed)) {
    fail(ErrorCode::VersionNotFound,
         "The change feed of {} was off at version {}. It is set with {}", end_->store()->locate(),
         version, property::kChangeDataFeed);
  }
  require_same_layout(version, table);
}

void CommitRange::require_same_layout(int64_t version, const TableDefinition& table) const {
  if (table.physical_partition_names() == end_->definition().physical_partition_names()) return;
  fail(ErrorCode::SchemaMismatch,
       "The partition columns changed at or after version {}. Read the changes before and after "
       "that apart",
       version);
}

}  // namespace deltaic
