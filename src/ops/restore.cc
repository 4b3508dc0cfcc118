#include "ops/restore.h"

#include <map>
#include <optional>
#include <set>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/json.h"
#include "base/thread_pool.h"
#include "log/transaction.h"
#include "ops/vacuum_record.h"
#include "protocol/clustering.h"
#include "protocol/deletion_vector.h"
#include "protocol/paths.h"
#include "protocol/properties.h"
#include "protocol/schema_change.h"

namespace deltaic {
namespace {

/// What must never go back stays as it is now: counters, and how commits are timed.
TableDefinition restored_definition(const TableDefinition& current, const TableDefinition& target) {
  Metadata metadata = target.metadata;
  const auto stays = [](const std::string& key) {
    return is_bookkeeping(key) || key == property::kInCommitTimestamps ||
           key == property::kProtectedBefore;
  };
  std::erase_if(metadata.configuration, [&](const auto& entry) { return stays(entry.first); });
  for (const auto& [key, value] : current.properties()) {
    if (stays(key)) metadata.configuration[key] = value;
  }
  Schema schema = target.schema;
  for (size_t column = 0; column < schema.size(); ++column) {
    const auto now = find_field(current.physical, target.physical[column].name);
    if (!now || !schema[column].metadata.contains(kIdentityStartKey)) continue;
    if (const auto mark = member_text(current.schema[*now].metadata, kIdentityMarkKey))
      schema[column].metadata[kIdentityMarkKey] = *mark;
  }
  return define_table(current.protocol, std::move(metadata), std::move(schema));
}

/// Whether some left the table so long ago that a vacuum could take them, allowing for its clock.
bool are_exposed_to_vacuum(const Snapshot& base, const std::vector<AddFile>& files) {
  const auto retention =
      property_number(base.definition().properties(), property::kDeletedFileRetention);
  const int64_t cutoff = now_millis() - (retention.value_or(0) / 2);
  std::set<std::string> exposed;
  for (const AddFile& file : files) exposed.insert(file_key(file.path, file.deletion_vector));
  base.for_each_tombstone([&](RemoveFile&& file) {
    if (file.deletion_timestamp > cutoff) exposed.erase(file_key(file.path, file.deletion_vector));
  });
  return !exposed.empty();
}

void require_no_vacuum(const Snapshot& base, const Snapshot& target) {
  const auto start = running_vacuum(base);
  if (!start) return;
  fail(ErrorCode::Conflict,
       "Nothing was committed to {}: the VACUUM that began at version {} has not ended, and may "
       "delete files of version {}. If it was stopped, wait a day, or copy the rows with INSERT "
       "OVERWRITE and VERSION AS OF",
       base.store()->locate(), *start, target.version());
}

}  // namespace

RestoreResult restore(const SnapshotPtr& base, const Snapshot& target, bool skips_missing_files,
                      const CommitOptions& options) {
  std::map<std::string, AddFile> present;
  base->for_each_file(
      false, [&](AddFile&& file) { present[file_key(file.path, file.deletion_vector)] = file; });
  RestoreResult result;
  std::vector<AddFile> restored;
  target.for_each_file(true, [&](AddFile&& file) {
    if (present.erase(file_key(file.path, file.deletion_vector)) == 0)
      restored.push_back(std::move(file));
  });
  CommitOptions own = options;
  if (are_exposed_to_vacuum(*base, restored)) {
    require_no_vacuum(*base, target);
    // Any commit that comes first may be the start of one.
    own.max_retries = 0;
  }
  Transaction transaction(base->store(), base, base->settings(), own);
  transaction.read_everything();
  transaction.set_definition(restored_definition(base->definition(), target.definition()));
  if (base->markers().domains.contains(kClusteringDomain)) {
    const auto domains = target.markers().domains;
    transaction.set_domain(domains.contains(kClusteringDomain)
                               ? domains.at(kClusteringDomain)
                               : clustering_domain(target.definition(), {}));
  }
  std::vector<std::optional<std::string>> gone(restored.size());
  base->store()->pool(base->settings().threads).for_each(gone.size(), [&](size_t i) {
    gone[i] = missing_part(*base->store(), restored[i]);
  });
  for (size_t i = 0; i < restored.size(); ++i) {
    AddFile& file = restored[i];
    if (const auto& missing = gone[i]) {
      if (skips_missing_files) continue;
      fail(ErrorCode::VersionNotFound, "Version {} cannot be restored, because {} is gone",
           target.version(), base->store()->locate(*missing));
    }
    file.data_change = true;
    transaction.add(std::move(file));
    ++result.files_restored;
  }
  for (const auto& [key, file] : present) transaction.remove(file);
  result.files_removed = std::ssize(present);
  result.version = transaction
                       .commit({"RESTORE",
                                {{"version", std::to_string(target.version())}},
                                {{"numRemovedFiles", result.files_removed},
                                 {"numRestoredFiles", result.files_restored}}})
                       .version;
  return result;
}

std::vector<std::string> repair(const SnapshotPtr& base, bool dry_run,
                                const CommitOptions& options) {
  Transaction transaction(base->store(), base, base->settings(), options);
  std::vector<std::string> gone;
  std::vector<AddFile> files;
  base->for_each_file(false, [&](AddFile&& file) { files.push_back(std::move(file)); });
  std::vector<std::optional<FileInfo>> found(files.size());
  base->store()->pool(base->settings().threads).for_each(files.size(), [&](size_t i) {
    found[i] = base->store()->stat(decode_path(files[i].path));
  });
  for (size_t i = 0; i < files.size(); ++i) {
    if (found[i]) continue;
    gone.push_back(decode_path(files[i].path));
    if (!dry_run) transaction.remove(files[i]);
  }
  if (!dry_run && !gone.empty())
    transaction.commit({"FSCK", {}, {{"numRemovedFiles", std::ssize(gone)}}});
  return gone;
}

std::optional<std::string> missing_part(const Store& store, const AddFile& file) {
  if (std::string path = decode_path(file.path); !store.stat(path)) return path;
  const auto vector = locate(file.deletion_vector);
  if (vector && !store.stat(vector->path)) return vector->path;
  return std::nullopt;
}

}  // namespace deltaic
