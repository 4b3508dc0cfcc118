#pragma once

#include <functional>
#include <map>

#include "deltaic/history.h"
#include "deltaic/settings.h"
#include "log/log_files.h"
#include "protocol/action_json.h"
#include "protocol/definition.h"

namespace deltaic {

class Snapshot;
using SnapshotPtr = std::shared_ptr<const Snapshot>;

/// A table at one version. It is immutable, and holds only the commits after its checkpoint: the
/// checkpoint is streamed for each question, so memory does not grow with the number of files.
class Snapshot {
 public:
  /// The latest version by default. Null if the store holds no table.
  static SnapshotPtr try_load(std::shared_ptr<Store> store, const Settings& settings,
                              std::optional<int64_t> version = {});
  static SnapshotPtr load(const std::shared_ptr<Store>& store, const Settings& settings,
                          std::optional<int64_t> version = {});

  /// The table that one entry holds whole.
  static SnapshotPtr of(std::shared_ptr<Store> store, const Settings& settings, int64_t version,
                        Actions state);

  [[nodiscard]] const std::shared_ptr<Store>& store() const { return store_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] int64_t version() const { return version_; }
  [[nodiscard]] const TableDefinition& definition() const { return *definition_; }

  /// Whether the log entry of this version is still the file that it was when it was read.
  [[nodiscard]] bool is_anchored() const;

  /// Visits the live files, oldest first. Without `with_statistics`, `stats` may be missing.
  void for_each_file(bool with_statistics, const std::function<void(AddFile&&)>& visit) const;

  void for_each_tombstone(const std::function<void(RemoveFile&&)>& visit) const;

  [[nodiscard]] TableDetail detail() const;

  /// What this version's checksum file says, if there is one.
  [[nodiscard]] const std::optional<Checksum>& checksum() const { return checksum_; }

  struct Markers {
    std::map<std::string, AppTransaction> transactions;
    std::map<std::string, DomainMetadata> domains;  ///< Live ones only.
  };
  [[nodiscard]] Markers markers() const;

 private:
  Snapshot() = default;

  void read_commits(const std::vector<LogFile>& files);
  void read_definition();

  template <class Action>
  void replay(std::vector<Action> Actions::* kind, bool with_statistics,
              const std::function<void(Action&&)>& visit) const;

  std::shared_ptr<Store> store_;
  Settings settings_;
  int64_t version_ = 0;
  std::optional<Checkpoint> checkpoint_;
  std::vector<std::shared_ptr<const Actions>> commits_;
  std::optional<Checksum> checksum_;
  std::unique_ptr<TableDefinition> definition_;
  std::string anchor_path_;
  std::optional<FileInfo> anchor_;
};

}  // namespace deltaic
