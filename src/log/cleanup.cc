#include "log/cleanup.h"

#include <algorithm>
#include <set>

#include "base/calendar.h"
#include "base/fail.h"
#include "log/checkpoint_reader.h"
#include "log/log_end.h"
#include "protocol/features.h"
#include "protocol/properties.h"

namespace deltaic {
namespace {

constexpr int64_t kMillisPerDay = kMicrosPerDay / kMicrosPerMilli;

int64_t own_retention(const Snapshot& snapshot) {
  return property_number(snapshot.definition().properties(), property::kLogRetention).value_or(0);
}

int64_t cutoff_for(int64_t retention_millis) {
  return floor_divide(now_millis() - retention_millis, kMillisPerDay) * kMillisPerDay;
}

/// The last of the leading commits that are all older than `cutoff`, or -1.
int64_t last_expired_version(const Store& store, const std::vector<LogFile>& files,
                             int64_t cutoff) {
  int64_t expired = -1;
  for (const LogFile& file : files) {
    if (file.kind != LogFile::Kind::Commit) continue;
    if (const auto info = info_of(store, file); info && info->modified_millis > cutoff) break;
    expired = file.version;
  }
  return expired;
}

void remove_unused_sidecars(Store& store, std::span<const Checkpoint> kept) {
  const std::vector<FolderEntry> names = store.list(kSidecarFolder);
  if (names.empty()) return;
  std::set<std::string> used;
  for (const Checkpoint& checkpoint : kept) {
    read_checkpoint(store, checkpoint, {.sidecars = true}, [&](const Actions& actions) {
      for (const Sidecar& sidecar : actions.sidecars) used.insert(sidecar_path(sidecar));
    });
  }
  for (const FolderEntry& entry : names) {
    const std::string path = fmt::format("{}/{}", kSidecarFolder, entry.name);
    // A young one may belong to a checkpoint that is still being written.
    const auto info = used.contains(path) ? std::nullopt : store.stat(path);
    if (info && info->modified_millis < now_millis() - kMillisPerDay) store.remove(path);
  }
}

}  // namespace

void clean_up_log(const Snapshot& snapshot, std::optional<int64_t> retention_millis) {
  require_understood(snapshot.definition().protocol);
  Store& store = *snapshot.store();
  store.require_upkeep("cleaning up its log");
  const int64_t cutoff = cutoff_for(retention_millis ? *retention_millis : own_retention(snapshot));
  // Nothing expires before the first commit, so a young table needs no listing.
  if (const auto first = store.stat(commit_path(0)); first && first->modified_millis > cutoff)
    return;
  const std::vector<LogFile> files = list_log(store);
  const int64_t expired = std::min(last_expired_version(store, files, cutoff), snapshot.version());
  if (expired < 0) return;
  std::vector<Checkpoint> checkpoints = complete_checkpoints(files);
  std::erase_if(checkpoints, [&](const Checkpoint& one) { return !has_content(store, one); });
  auto base = std::ranges::upper_bound(checkpoints, expired, {}, &Checkpoint::version);
  if (base == checkpoints.begin()) return;
  base = std::ranges::lower_bound(checkpoints, std::prev(base)->version, {}, &Checkpoint::version);
  if (files.front().version >= base->version) return;
  // Protected checkpoints go all together or not at all.
  if (base->version <
      property_number(snapshot.definition().properties(), property::kProtectedBefore))
    return;

  // The checkpoint becomes the only record of what went before, so it must prove readable first.
  Snapshot::load(snapshot.store(), snapshot.settings(), base->version)
      ->for_each_file(false, [](AddFile&&) {});
  std::vector<std::string> gone;
  for (const LogFile& file : files) {
    const bool is_compaction = file.kind == LogFile::Kind::Compaction;
    if (file.version < base->version + (is_compaction ? 1 : 0)) gone.push_back(file.path);
  }
  store.remove_all(gone);
  remove_unused_sidecars(store, {base, checkpoints.end()});
}

bool may_lose_later_commits(const Snapshot& snapshot) {
  const Store& store = *snapshot.store();
  if (store.catalog_demands() || is_evidently_last(store, snapshot.version())) return false;
  // The margin is for clocks that disagree, and for the time until the caller commits.
  const int64_t retention = own_retention(snapshot);
  const int64_t cutoff = cutoff_for(retention - std::min(retention / 2, kMillisPerDay));
  int64_t next = snapshot.version() + 1;
  for (const LogFile& file : list_log(store, next)) {
    if (file.kind != LogFile::Kind::Commit) continue;
    for (; next < file.version; ++next) {
      if (!store.stat(commit_path(next))) return true;
    }
    ++next;
    // A commit goes only once the one after it has expired.
    if (file.version == snapshot.version() + 2 &&
        info_of(store, file).value_or(FileInfo()).modified_millis <= cutoff)
      return true;
  }
  return false;
}

}  // namespace deltaic
