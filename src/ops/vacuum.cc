#include "ops/vacuum.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_set>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/url.h"
#include "log/transaction.h"
#include "ops/clone_registry.h"
#include "ops/vacuum_record.h"
#include "protocol/deletion_vector.h"
#include "protocol/features.h"
#include "protocol/paths.h"
#include "protocol/properties.h"

namespace deltaic {
namespace {

constexpr double kMillisPerHour = 3'600'000;

/// One folder can have URLs with different schemes and hosts, so only what follows is compared.
std::string path_part(const std::string& location) {
  return is_remote_url(location) ? parse_url(location, false).path : location;
}

/// The files that the log knows, by their paths in the table's folder.
class Ledger {
 public:
  Ledger(const Snapshot& snapshot, int64_t cutoff, const VacuumOptions& request)
      : root_(path_part(snapshot.store()->locate() + '/')),
        is_remote_(snapshot.store()->is_remote()) {
    const Store& store = *snapshot.store();
    const auto keep = [&](const AddFile& file) { note(file.path, file.deletion_vector, true); };
    const auto note_removed = [&](const RemoveFile& file, int64_t fallback) {
      note(file.path, file.deletion_vector, file.deletion_timestamp.value_or(fallback) > cutoff);
    };
    const auto note_commit = [&](const LogFile& entry, const Actions& commit) {
      const int64_t time = entry.info.value_or(FileInfo()).modified_millis;
      for (const RemoveFile& file : commit.removes) note_removed(file, time);
      for (const ChangeFile& file : commit.changes) note(file.path, std::nullopt, time > cutoff);
      if (entry.version > snapshot.version()) std::ranges::for_each(commit.adds, keep);
    };
    for (const std::string& location : files_of_clones(store, snapshot.settings()))
      needed_.insert(relative(location));
    snapshot.for_each_file(false, keep);
    for (const int64_t version : request.kept_versions)
      Snapshot::load(snapshot.store(), snapshot.settings(), version)->for_each_file(false, keep);
    snapshot.for_each_tombstone([&](RemoveFile&& file) { note_removed(file, now_millis()); });
    // Checkpoints have no change files, and drop tombstones by the table's own retention.
    std::vector<LogFile> commits;
    for (LogFile& entry : list_log(store)) {
      entry.info = entry.kind == LogFile::Kind::Commit ? info_of(store, entry) : std::nullopt;
      if (entry.info && (entry.info->modified_millis > cutoff || request.lite))
        commits.push_back(std::move(entry));
    }
    for_each_actions(store, commits, snapshot.settings().threads, note_commit);
  }

  /// A link to a folder is needed for the files behind it.
  [[nodiscard]] bool is_needed(const std::string& path) const {
    const auto inside = needed_.lower_bound(path + '/');
    return needed_.contains(path) || (inside != needed_.end() && inside->starts_with(path + '/'));
  }

  [[nodiscard]] bool has_expired(const std::string& path) const { return expired_.contains(path); }

 private:
  void note(std::string_view uri, const std::optional<DeletionVector>& vector, bool is_needed) {
    const auto insert = [&](std::string path) {
      if (is_needed) {
        needed_.insert(relative(std::move(path)));
      } else {
        expired_.insert(relative(std::move(path)));
      }
    };
    insert(decode_path(uri));
    if (const auto location = locate(vector)) insert(location->path);
  }

  [[nodiscard]] std::string relative(std::string path) const {
    if (is_remote_) path = path_part(path);
    if (path.find("./") != std::string::npos || path.find("//") != std::string::npos)
      path = (std::filesystem::path(root_) / path).lexically_normal();
    if (!is_remote_ && path.starts_with('/') && !path.starts_with(root_)) path = local_path(path);
    return path.starts_with(root_) ? path.substr(root_.size()) : path;
  }

  std::string root_;
  bool is_remote_;
  std::set<std::string> needed_;
  std::unordered_set<std::string> expired_;
};

int64_t cutoff_of(const Snapshot& snapshot, const VacuumOptions& request) {
  const double own_hours = static_cast<double>(property_number(snapshot.definition().properties(),
                                                               property::kDeletedFileRetention)
                                                   .value_or(0)) /
                           kMillisPerHour;
  const double hours = request.retention_hours.value_or(own_hours);
  if (!(hours >= 0) || (hours < own_hours && !request.allow_shorter)) {
    fail(ErrorCode::InvalidArgument,
         "A retention of {} hours is below the table's {}, and can break running readers and "
         "writers. Lower {}, or turn the check off",
         hours, own_hours, property::kDeletedFileRetention);
  }
  return now_millis() - static_cast<int64_t>(std::min(hours * kMillisPerHour, 1e18));
}

}  // namespace

UnusedFiles unused_files(const Snapshot& snapshot, const VacuumOptions& request) {
  require_understood(snapshot.definition().protocol);
  const int64_t cutoff = cutoff_of(snapshot, request);
  const Ledger ledger(snapshot, cutoff, request);
  UnusedFiles unused;
  // UniForm keeps Iceberg's files in metadata/.
  const auto enter = [](const std::string& folder) {
    return folder == "_change_data/" || (!is_hidden_path(folder) && folder != "metadata/");
  };
  snapshot.store()->walk("", enter, [&](const std::string& path, const FileInfo& info) {
    if (is_hidden_path(path) || ledger.is_needed(path)) return;
    if (!ledger.has_expired(path) && (request.lite || info.modified_millis > cutoff)) return;
    unused.paths.push_back(path);
    unused.bytes += info.size;
  });
  return unused;
}

std::vector<std::string> vacuum(const std::shared_ptr<Store>& store, const VacuumOptions& request,
                                const CommitOptions& options, const Settings& settings) {
  store->require_upkeep("VACUUM");
  const SnapshotPtr first = Snapshot::load(store, settings);
  std::vector<std::string> unused = unused_files(*first, request).paths;
  if (request.dry_run || unused.empty()) return unused;

  const auto record = [&](const Operation& operation) {
    return Transaction(store, Snapshot::load(store, settings), settings, options)
        .commit(operation)
        .version;
  };
  const int64_t start =
      record({kVacuumStart,
              {{"retentionCheckEnabled", request.allow_shorter ? "false" : "true"}},
              {{"numFilesToDelete", std::ssize(unused)}}});
  try {
    // A restore may have brought some back meanwhile.
    if (start > first->version() + 1) {
      const Ledger ledger(*Snapshot::load(store, settings), cutoff_of(*first, request), request);
      std::erase_if(unused, [&](const std::string& path) { return ledger.is_needed(path); });
    }
    store->remove_all(unused, settings.threads);
  } catch (const Error&) {
    try {
      record({kVacuumEnd, {{"status", "FAILED"}}});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The first failure is the one to report.
    }
    throw;
  }
  record({kVacuumEnd, {{"status", "COMPLETED"}}, {{"numDeletedFiles", std::ssize(unused)}}});
  return unused;
}

}  // namespace deltaic
