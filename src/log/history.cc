#include "log/history.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/json.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "log/served_log.h"
#include "protocol/properties.h"

namespace deltaic {
namespace {

/// The commits up to a snapshot's, oldest first, with the times that need no reading.
struct Timeline {
  explicit Timeline(const Snapshot& snapshot) : store(*snapshot.store()) {
    const TableDefinition& table = snapshot.definition();
    const int64_t first_stamped =
        table.has_in_commit_timestamps()
            ? property_number(table.properties(), property::kInCommitTimestampsVersion).value_or(0)
            : snapshot.version() + 1;
    for (const LogFile& file : list_log(store)) {
      if (file.kind != LogFile::Kind::Commit || file.version > snapshot.version()) continue;
      if (file.version < first_stamped) {
        const auto info = info_of(store, file);
        if (!info) continue;
        file_times.push_back(file_times.empty()
                                 ? info->modified_millis
                                 : std::max(info->modified_millis, file_times.back() + 1));
      }
      versions.push_back(file.version);
    }
  }

  /// The time that time travel goes by, for the commit at an index of `versions`.
  [[nodiscard]] int64_t time_at(size_t index) const {
    if (index < file_times.size()) return file_times[index];
    return in_commit_timestamp(read_actions(store, commit_path(versions[index])), versions[index]);
  }

  const Store& store;
  std::vector<int64_t> versions;
  std::vector<int64_t> file_times;  ///< Strictly rising, for those before in-commit timestamps.
};

std::string show_time(int64_t millis) {
  return format_timestamp(millis * kMicrosPerMilli, ' ', Fraction::Millis) + " UTC";
}

int64_t version_at(const Snapshot& latest, int64_t timestamp_millis, bool allow_later) {
  const Timeline timeline(latest);
  const std::vector<int64_t>& versions = timeline.versions;
  const auto stamped = versions.begin() + std::ssize(timeline.file_times);
  const auto time_of = [&](const int64_t& version) {
    return timeline.time_at(static_cast<size_t>(&version - versions.data()));
  };
  if (versions.empty())
    fail(ErrorCode::VersionNotFound, "The log of {} holds no commits", latest.store()->locate());
  // File times and in-commit timestamps are different clocks, so only one of them is searched.
  const bool by_stamp = stamped != versions.end() && timestamp_millis >= time_of(*stamped);
  const auto after =
      std::ranges::upper_bound(by_stamp ? stamped : versions.begin(),
                               by_stamp ? versions.end() : stamped, timestamp_millis, {}, time_of);
  if (after == versions.begin()) {
    fail(ErrorCode::VersionNotFound, "{} is before the table's earliest commit, version {} at {}",
         show_time(timestamp_millis), versions.front(), show_time(time_of(versions.front())));
  }
  if (after == versions.end() && !allow_later && timestamp_millis > time_of(versions.back())) {
    fail(ErrorCode::VersionNotFound, "{} is after the table's latest commit, version {} at {}",
         show_time(timestamp_millis), versions.back(), show_time(time_of(versions.back())));
  }
  return *std::prev(after);
}

}  // namespace

int64_t parse_time(std::string_view time) {
  const auto parsed = parse_timestamp(trim(time));
  if (!parsed)
    fail(ErrorCode::InvalidArgument,
         "'{}' is not a time such as 2024-01-31 or 2024-01-31T12:00:00+01:00", time);
  return parsed->micros;
}

int64_t in_commit_timestamp(const Actions& commit, int64_t version) {
  const auto info = parse_json_object(commit.commit_info.value_or("")).value_or(JsonMembers());
  if (const auto time = member_integer(info, "inCommitTimestamp")) return *time;
  fail(ErrorCode::Corrupt, "The log entry {} lacks its in-commit timestamp", commit_path(version));
}

std::vector<HistoryEntry> read_history(const Snapshot& snapshot, std::optional<int64_t> limit) {
  if (limit && *limit < 0) fail(ErrorCode::InvalidArgument, "The limit cannot be negative");
  const Timeline timeline(snapshot);
  const size_t count = timeline.versions.size();
  std::vector<HistoryEntry> entries(std::min<size_t>(count, limit.value_or(count)));
  snapshot.store()->pool(snapshot.settings().threads).for_each(entries.size(), [&](size_t age) {
    check_interrupt();
    const size_t index = count - 1 - age;
    const int64_t version = timeline.versions[index];
    const Actions commit = read_actions(*snapshot.store(), commit_path(version));
    entries[age] = {version,
                    index < timeline.file_times.size() ? timeline.file_times[index]
                                                       : in_commit_timestamp(commit, version),
                    commit.commit_info.value_or("{}")};
  });
  return entries;
}

SnapshotPtr snapshot_at(const std::shared_ptr<Store>& store, const Settings& settings,
                        std::string_view time, bool allow_later) {
  if (const ServedLog* served = ServedLog::of(*store)) {
    ServedLog::Entry state = served->state_at(time);
    return Snapshot::of(store, settings, state.version, std::move(state.actions));
  }
  const SnapshotPtr latest = Snapshot::load(store, settings);
  const int64_t version =
      version_at(*latest, floor_divide(parse_time(time), kMicrosPerMilli), allow_later);
  return version == latest->version() ? latest : Snapshot::load(store, settings, version);
}

std::vector<int64_t> commit_times(const Snapshot& snapshot, int64_t first) {
  const Timeline timeline(snapshot);
  const auto start = std::ranges::lower_bound(timeline.versions, first) - timeline.versions.begin();
  if (std::ssize(timeline.versions) - start != snapshot.version() - first + 1) {
    fail(ErrorCode::VersionNotFound,
         "The log of {} no longer holds every commit from version {} on",
         snapshot.store()->locate(), first);
  }
  std::vector<int64_t> times;
  for (auto index = static_cast<size_t>(start); index < timeline.versions.size(); ++index)
    times.push_back(timeline.time_at(index));
  return times;
}

int64_t version_since(const Snapshot& latest, std::string_view time) try {
  return version_at(latest, floor_divide(parse_time(time) - 1, kMicrosPerMilli), true) + 1;
} catch (const Error& error) {
  const Timeline timeline(latest);
  if (error.code() != ErrorCode::VersionNotFound || timeline.versions.empty()) throw;
  // Unless the table starts there, changes since that time may have expired.
  if (timeline.versions.front() > 0 && timeline.time_at(0) * kMicrosPerMilli != parse_time(time))
    throw;
  return timeline.versions.front();
}

}  // namespace deltaic
