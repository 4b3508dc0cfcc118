#include "log/probe.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>

#include "base/fail.h"
#include "base/json_value.h"
#include "base/thread_pool.h"

namespace deltaic {
namespace {

constexpr int64_t kMostAtOnce = 32;
constexpr int64_t kMostParts = 10'000;

/// The leading ones that exist.
std::vector<LogFile> existing(const Store& store, const std::vector<std::string>& paths) {
  std::vector<std::optional<LogFile>> found(paths.size());
  ThreadPool::for_requests().for_each(paths.size(), [&](size_t i) {
    found[i] = parse_log_name(paths[i].substr(paths[i].rfind('/') + 1));
    if (found[i]) found[i]->info = store.stat(found[i]->path);
  });
  std::vector<LogFile> files;
  for (size_t i = 0; i < found.size() && found[i] && found[i]->info; ++i)
    files.push_back(*found[i]);
  return files;
}

/// The commits from `first` on, in the direction of `step`, down to `least` at most.
std::vector<LogFile> run_of_commits(const Store& store, int64_t first, int step, int64_t least) {
  std::vector<LogFile> files;
  for (int64_t count = 4;; count = std::min(2 * count, kMostAtOnce)) {
    std::vector<std::string> paths;
    for (; std::ssize(paths) < count && first >= least; first += step)
      paths.push_back(commit_path(first));
    const std::vector<LogFile> found = existing(store, paths);
    files.insert(files.end(), found.begin(), found.end());
    if (std::ssize(found) < count) return files;
  }
}

std::vector<std::string> hinted_paths(const JsonValue& hint, int64_t version) {
  if (const JsonValue named = hint["v2Checkpoint"]["path"]) return {named.text()};
  const int64_t count = std::min(hint["parts"].integer().value_or(1), kMostParts);
  if (count <= 1) return {checkpoint_path(version)};
  std::vector<std::string> paths;
  for (int64_t part = 1; part <= count; ++part)
    paths.push_back(fmt::format("{:020}.checkpoint.{:010}.{:010}.parquet", version, part, count));
  return paths;
}

}  // namespace

std::vector<LogFile> probe_log(const Store& store, int64_t from_version) {
  const BufferPtr text = store.read(kLastCheckpointPath);
  const JsonValue hint = text ? JsonValue(view_of(*text)) : JsonValue();
  const int64_t hinted = std::max<int64_t>(hint["version"].integer().value_or(-1), -1);
  std::vector<LogFile> files = run_of_commits(store, hinted + 1, 1, 0);
  const auto add = [&](const std::vector<LogFile>& more) {
    files.insert(files.end(), more.begin(), more.end());
  };
  if (hinted >= 0) {
    add(existing(store, hinted_paths(hint, hinted)));
    const std::vector<LogFile> earlier = run_of_commits(store, hinted, -1, from_version);
    add(earlier);
    // A clean-up leaves a checkpoint at the first commit that it keeps.
    if (!earlier.empty() && earlier.back().version < hinted)
      add(existing(store, {checkpoint_path(earlier.back().version)}));
    if (files.empty() && from_version == 0) files = run_of_commits(store, 0, 1, 0);
    if (files.empty() && from_version == 0) {
      fail(ErrorCode::Corrupt,
           "{} names version {}, which is gone, and without listings no later one can be found",
           store.locate(kLastCheckpointPath), hinted);
    }
  }
  std::erase_if(files, [&](const LogFile& file) { return file.version < from_version; });
  std::ranges::sort(files, {}, &LogFile::path);
  return files;
}

}  // namespace deltaic
