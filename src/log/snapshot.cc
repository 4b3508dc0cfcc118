#include "log/snapshot.h"

#include <algorithm>
#include <memory_resource>
#include <ranges>
#include <unordered_map>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/json_value.h"
#include "base/thread_pool.h"
#include "log/checkpoint_reader.h"
#include "log/cleanup.h"
#include "log/log_end.h"
#include "log/served_log.h"
#include "protocol/features.h"
#include "protocol/statistics.h"

namespace deltaic {
namespace {

/// Below this, commits are parsed sooner than a thread starts.
constexpr size_t kLeastCommitsForThreads = 16;

/// A remote checkpoint up to this size is fetched once, beside the commits, and then kept.
constexpr int64_t kLargestKeptCheckpoint = 4 << 20;

/// A listing and an object's own header round its time differently.
constexpr int64_t kRemoteTimeSlackMillis = 1000;

/// Commits after one that is younger than this are taken to be safe from a clean-up.
constexpr int64_t kYoungCommitMillis = 3'600'000;

std::optional<Checkpoint> newest_checkpoint(const Store& store, const std::vector<LogFile>& files,
                                            std::optional<int64_t> at_most) {
  const std::vector<Checkpoint> checkpoints = complete_checkpoints(files);
  for (const Checkpoint& checkpoint : checkpoints | std::views::reverse) {
    if (at_most && checkpoint.version > *at_most) continue;
    if (has_content(store, checkpoint)) return checkpoint;
  }
  return std::nullopt;
}

bool has_commits(const std::vector<LogFile>& files, const LogFile& compaction) {
  const auto is_covered = [&](const LogFile& file) {
    return file.kind == LogFile::Kind::Commit && file.version <= compaction.last_version;
  };
  const auto first = std::ranges::lower_bound(files, compaction.version, {}, &LogFile::version);
  const auto end = std::ranges::upper_bound(files, compaction.last_version, {}, &LogFile::version);
  return std::count_if(first, end, is_covered) > compaction.last_version - compaction.version;
}

int64_t hinted_version(const Store& store) {
  const BufferPtr text = store.read(kLastCheckpointPath);
  if (!text) return 0;
  return std::max<int64_t>(JsonValue(view_of(*text))["version"].integer().value_or(0), 0);
}

/// The newest action on each file among some commits.
class Newest {
 public:
  explicit Newest(const std::vector<std::shared_ptr<const Actions>>& commits) {
    size_t total = 0;
    for (const auto& commit : commits) total += commit->adds.size() + commit->removes.size();
    actions_.reserve(total);
    for (const auto& commit : commits) {
      for (const RemoveFile& file : commit->removes) note(file);
      for (const AddFile& file : commit->adds) note(file);
    }
  }

  /// Null if the commits do not mention the file.
  template <class Action>
  [[nodiscard]] const void* action_on(const Action& file) const {
    if (actions_.empty()) return nullptr;
    const auto found = is_own_key(file) ? actions_.find(file.path)
                                        : actions_.find(file_key(file.path, file.deletion_vector));
    return found == actions_.end() ? nullptr : found->second;
  }

 private:
  template <class Action>
  static bool is_own_key(const Action& file) {
    return !file.deletion_vector && file.path.find('%') == std::string::npos &&
           !file.path.starts_with("file:");
  }

  template <class Action>
  void note(const Action& file) {
    actions_[is_own_key(file) ? file.path
                              : keys_.emplace_back(file_key(file.path, file.deletion_vector))] =
        &file;
  }

  std::pmr::monotonic_buffer_resource arena_;
  std::deque<std::string> keys_;
  std::pmr::unordered_map<std::string_view, const void*> actions_{&arena_};
};

}  // namespace

SnapshotPtr Snapshot::try_load(std::shared_ptr<Store> store, const Settings& settings,
                               std::optional<int64_t> version) {
  if (const ServedLog* served = ServedLog::of(*store)) {
    ServedLog::Entry state = served->state(version);
    return of(std::move(store), settings, state.version, std::move(state.actions));
  }
  const int64_t hint = hinted_version(*store);
  auto tail = evident_tail(*store, hint);
  std::vector<LogFile> files = tail ? *std::move(tail) : list_log(*store, hint);
  auto checkpoint = newest_checkpoint(*store, files, version);
  if (!checkpoint && hint > 0) {
    files = list_log(*store);
    checkpoint = newest_checkpoint(*store, files, version);
  }
  int64_t latest = checkpoint ? checkpoint->version : -1;
  for (const LogFile& file : files) {
    if (holds_version(file)) latest = std::max(latest, file.version);
  }
  if (latest < 0) return nullptr;
  if (version && (*version < 0 || *version > latest)) {
    fail(ErrorCode::VersionNotFound, "The table {} has no version {}. Its latest is {}",
         store->locate(), *version, latest);
  }
  if (version && !checkpoint && !store->stat(commit_path(0))) {
    if (const auto checkpoints = complete_checkpoints(files); !checkpoints.empty()) {
      fail(ErrorCode::VersionNotFound,
           "The log of {} no longer holds version {}. Its earliest is {}", store->locate(),
           *version, checkpoints.front().version);
    }
  }
  std::shared_ptr<Snapshot> snapshot(new Snapshot());
  snapshot->store_ = std::move(store);
  snapshot->settings_ = settings;
  snapshot->version_ = version.value_or(latest);
  snapshot->checkpoint_ = std::move(checkpoint);
  snapshot->read_commits(files);
  snapshot->read_definition();
  return snapshot;
}

SnapshotPtr Snapshot::load(const std::shared_ptr<Store>& store, const Settings& settings,
                           std::optional<int64_t> version) {
  if (auto snapshot = try_load(store, settings, version)) return snapshot;
  fail(ErrorCode::TableNotFound, "There is no Delta table at {}", store->locate());
}

SnapshotPtr Snapshot::of(std::shared_ptr<Store> store, const Settings& settings, int64_t version,
                         Actions state) {
  std::shared_ptr<Snapshot> snapshot(new Snapshot());
  snapshot->store_ = std::move(store);
  snapshot->settings_ = settings;
  snapshot->version_ = version;
  snapshot->commits_.push_back(std::make_shared<const Actions>(std::move(state)));
  snapshot->read_definition();
  return snapshot;
}

void Snapshot::read_commits(const std::vector<LogFile>& files) {
  std::map<int64_t, const LogFile*> widest;
  std::vector<std::function<void()>> fetches;
  for (const LogFile& file : files) {
    if (file.last_version > version_) continue;
    // Some writers leave a compaction unreconciled, so it only stands in for commits that are gone.
    if (file.kind == LogFile::Kind::Compaction && !has_commits(files, file))
      widest[file.version] = &file;
    if (file.kind == LogFile::Kind::Commit) widest.try_emplace(file.version, &file);
    if (file.kind == LogFile::Kind::Checksum && file.version == version_) {
      fetches.emplace_back([&] {
        if (const BufferPtr text = store_->read(file.path))
          checksum_ = parse_checksum(view_of(*text));
      });
    }
  }
  std::vector<std::string> paths;
  for (int64_t next = checkpoint_ ? checkpoint_->version + 1 : 0; next <= version_; ++next) {
    const auto listed = widest.find(next);
    paths.push_back(listed != widest.end() ? listed->second->path : commit_path(next));
    if (listed != widest.end()) {
      next = listed->second->last_version;
    } else if (!store_->stat(paths.back())) {
      // It is no gap if it merely landed while the folder was being listed.
      fail(ErrorCode::Corrupt, "The log entry {} is missing", store_->locate(paths.back()));
    }
  }
  anchor_path_ = commit_path(version_);
  const auto last = std::ranges::find(files, anchor_path_, &LogFile::path);
  anchor_ = last != files.end() ? info_of(*store_, *last) : store_->stat(anchor_path_);
  if (!anchor_) {
    anchor_path_ = paths.empty() && checkpoint_ ? checkpoint_->parts[0].path : paths.back();
    anchor_ = store_->stat(anchor_path_);
  }
  commits_.resize(paths.size());
  if (const LogFile* part =
          checkpoint_ && checkpoint_->parts.size() == 1 ? checkpoint_->parts.data() : nullptr;
      part != nullptr && part->info && part->info->size <= kLargestKeptCheckpoint)
    fetches.emplace_back([&, part] { checkpoint_->content = store_->read(part->path); });
  store_->pool(paths.size() < kLeastCommitsForThreads ? 1 : settings_.threads)
      .for_each(fetches.size() + paths.size(), [&](size_t i) {
        check_interrupt();
        if (i < fetches.size()) return fetches[i]();
        commits_[i - fetches.size()] = read_shared_actions(*store_, paths[i - fetches.size()]);
      });
}

void Snapshot::read_definition() {
  std::optional<Protocol> protocol;
  std::optional<Metadata> metadata;
  const auto fill_in = [&](const Actions& actions) {
    if (!protocol && !actions.protocols.empty()) protocol = actions.protocols.back();
    if (!metadata && !actions.metadata.empty()) metadata = actions.metadata.back();
  };
  for (const auto& commit : commits_ | std::views::reverse) fill_in(*commit);
  if (checksum_ && !protocol) protocol = checksum_->protocol;
  if (checksum_ && !metadata) metadata = checksum_->metadata;
  if (checkpoint_ && (!protocol || !metadata)) {
    read_checkpoint(*store_, *checkpoint_, {.definition = true}, fill_in);
  }
  if (protocol) require_readable(*protocol);
  if (protocol && supports(*protocol, kCatalogManaged) && !store_->catalog_demands()) {
    fail(ErrorCode::Unsupported,
         "The table at {} has the feature '{}', so only its catalog knows its commits. Open it by "
         "its name there",
         store_->locate(), kCatalogManaged);
  }
  if (!protocol || !metadata) {
    fail(ErrorCode::Corrupt, "The log of {} has no {} action up to version {}", store_->locate(),
         protocol ? "metaData" : "protocol", version_);
  }
  definition_ = std::make_unique<TableDefinition>(*std::move(protocol), *std::move(metadata));
}

bool Snapshot::is_anchored() const {
  const auto now = anchor_ ? store_->stat(anchor_path_) : std::nullopt;
  return now && anchor_ && now->size == anchor_->size &&
         std::abs(now->modified_millis - anchor_->modified_millis) <=
             (store_->is_remote() ? kRemoteTimeSlackMillis : 0) &&
         (now_millis() - now->modified_millis < kYoungCommitMillis ||
          !may_lose_later_commits(*this));
}

template <class Action>
void Snapshot::replay(std::vector<Action> Actions::* kind, bool with_statistics,
                      const std::function<void(Action&&)>& visit) const {
  const Newest newest(commits_);
  if (checkpoint_) {
    constexpr bool kAdds = std::same_as<Action, AddFile>;
    const CheckpointParts wanted{.adds = kAdds, .statistics = with_statistics, .removes = !kAdds};
    read_checkpoint(*store_, *checkpoint_, wanted, [&](Actions& actions) {
      for (Action& file : actions.*kind) {
        if (newest.action_on(file) == nullptr) visit(std::move(file));
      }
    });
  }
  for (const auto& commit : commits_) {
    for (const Action& file : (*commit).*kind) {
      if (newest.action_on(file) == &file) visit(Action(file));
    }
  }
}

void Snapshot::for_each_file(bool with_statistics,
                             const std::function<void(AddFile&&)>& visit) const {
  replay<AddFile>(&Actions::adds, with_statistics, visit);
}

void Snapshot::for_each_tombstone(const std::function<void(RemoveFile&&)>& visit) const {
  replay<RemoveFile>(&Actions::removes, false, visit);
}

Snapshot::Markers Snapshot::markers() const {
  Markers result;
  const auto apply = [&](const Actions& actions) {
    for (const AppTransaction& entry : actions.transactions)
      result.transactions[entry.app_id] = entry;
    for (const DomainMetadata& entry : actions.domains) result.domains[entry.domain] = entry;
  };
  if (checkpoint_) read_checkpoint(*store_, *checkpoint_, {.markers = true}, apply);
  for (const auto& commit : commits_) apply(*commit);
  std::erase_if(result.domains, [](const auto& entry) { return entry.second.removed; });
  return result;
}

TableDetail Snapshot::detail() const {
  TableDetail detail{.row_count = 0};
  StatisticsReader reader({}, {});
  for_each_file(true, [&](AddFile&& file) {
    ++detail.file_count;
    detail.size_in_bytes += file.size;
    if (const auto rows = reader.read(file).rows; rows && detail.row_count) {
      *detail.row_count += *rows - (file.deletion_vector ? file.deletion_vector->cardinality : 0);
    } else {
      detail.row_count.reset();
    }
  });
  return detail;
}

}  // namespace deltaic
