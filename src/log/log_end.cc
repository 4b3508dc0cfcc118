#include "log/log_end.h"

#include <fmt/format.h>

#include <cstdlib>
#include <string>

namespace deltaic {
namespace {

/// Beyond this many commits, there is likely a later checkpoint to be found.
constexpr int64_t kLongestTail = 128;

/// The time for a commit's checksum and checkpoint to follow it.
constexpr int64_t kSettlingMillis = 1000;

bool applies(const Store& store, int64_t version) {
  return version >= probing().least_version && !store.is_remote() && !store.catalog_demands();
}

}  // namespace

Probing& probing() {
  static Probing current;
  return current;
}

// A free name after a commit proves nothing, since it may have been freed. But that changes the
// folder's time. To pass here, a hole would have to be wider than the names that are tried, and all
// its commits both made and removed while the one before it settled.
bool is_evidently_last(const Store& store, int64_t version) {
  if (!applies(store, version)) return false;
  const std::string folder = fmt::format("{}/", kLogFolder);
  const auto changed = store.stat(folder);
  const auto commit = store.stat(commit_path(version));
  if (!changed || !commit ||
      std::abs(changed->modified_millis - commit->modified_millis) > kSettlingMillis)
    return false;
  for (int64_t ahead = 1; ahead <= probing().names_ahead; ++ahead) {
    if (store.stat(commit_path(version + ahead))) return false;
  }
  return store.stat(folder) == changed;
}

std::optional<std::vector<LogFile>> evident_tail(const Store& store, int64_t checkpoint_version) {
  if (!applies(store, checkpoint_version)) return std::nullopt;
  std::vector<LogFile> files;
  const auto take = [&](LogFile::Kind kind, const std::string& path, int64_t version) {
    const bool exists = store.stat(path).has_value();
    if (exists) files.push_back({kind, path, version, version});
    return exists;
  };
  int64_t next = checkpoint_version;
  if (!take(LogFile::Kind::Checkpoint, checkpoint_path(next), next)) return std::nullopt;
  for (; take(LogFile::Kind::Commit, commit_path(next), next); ++next) {
    if (next - checkpoint_version > kLongestTail) return std::nullopt;
    take(LogFile::Kind::Checksum, checksum_path(next), next);
  }
  if (next == checkpoint_version || !is_evidently_last(store, next - 1)) return std::nullopt;
  return files;
}

}  // namespace deltaic
