#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model.h"
#include "scheduler.h"
#include "storage/store.h"

namespace deltaic::simulation {

/// The files that all processes share, in memory, and the faults that strike their calls. It is a
/// local disk or an object store, and keeps only the promises of `Store`.
class Disk {
 public:
  struct File {
    BufferPtr content;
    int64_t modified_millis = 0;

    [[nodiscard]] FileInfo info() const { return {content->size(), modified_millis}; }
  };

  enum class Call : uint8_t { Read, Write, AtomicCreate };

  Disk(Scheduler& scheduler, Model& model);

  [[nodiscard]] bool is_remote() const { return is_remote_; }

  /// Does `work` as a storage call, before which others may run. It may throw before or after the
  /// work, or kill the caller. Calls from outside a process always succeed.
  void call(Call kind, std::string_view verb, const std::string& path,
            const std::function<void()>& work);

  [[nodiscard]] std::optional<File> find(const std::string& path) const;

  /// When a name in it last came or went.
  std::optional<FileInfo> stat_folder(const std::string& folder);

  /// It is no snapshot: what comes or goes meanwhile may or may not be in it.
  std::vector<FolderEntry> list(const std::string& folder);

  bool create_if_absent(const std::string& path, const BufferPtr& content);

  /// Neither lasts through a power failure until it has been synced.
  void write(const std::string& path, BufferPtr content);
  void remove(const std::string& path);

  /// The file's content, and all the names in its folder.
  void sync(const std::string& path);

  /// Ends a round: late requests arrive, and the power fails or everything is written back.
  void settle();

 private:
  enum class Fault : uint8_t { None, Refusal, LostAnswer, Kill, KillAfter, PowerFailure };

  struct LateRequest {
    std::string path;
    BufferPtr content;
    Request* author;
  };

  Fault draw_fault(Call kind);
  void store(const std::string& path, BufferPtr content, Request* author);
  int64_t touch_folder_of(const std::string& path);
  void deliver_late_request();
  void fail_power();
  [[nodiscard]] std::map<std::string, FolderEntry> entries(const std::string& folder) const;

  Scheduler& scheduler_;
  Dice& dice_;
  Model& model_;
  bool is_remote_;
  int64_t skew_;
  int64_t calls_per_pause_;
  int64_t calls_per_fault_;
  int64_t calls_ = 0;
  std::map<std::string, File> files_;
  std::map<std::string, int64_t, std::less<>> folder_times_;
  std::map<std::string, bool> unsynced_files_;  ///< Each with whether its name is durable.
  std::map<std::string, File> unsynced_removals_;
  std::vector<LateRequest> late_requests_;
};

}  // namespace deltaic::simulation
