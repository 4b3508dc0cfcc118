#pragma once

// The names in a table's log folder.

#include <string>
#include <vector>

#include "protocol/actions.h"
#include "storage/store.h"

namespace deltaic {

constexpr std::string_view kLogFolder = "_delta_log";
constexpr std::string_view kSidecarFolder = "_delta_log/_sidecars";
constexpr std::string_view kLastCheckpointPath = "_delta_log/_last_checkpoint";

std::string commit_path(int64_t version);
std::string checksum_path(int64_t version);
std::string checkpoint_path(int64_t version);
std::string compaction_path(int64_t first, int64_t last);

/// A sidecar is always in the table's own folder, whatever its URI says.
std::string sidecar_path(const Sidecar& sidecar);

struct LogFile {
  enum class Kind : uint8_t { Commit, Checksum, Checkpoint, Compaction };

  Kind kind;
  std::string path;
  int64_t version;       ///< The first one, for a compaction.
  int64_t last_version;  ///< Differs from `version` only for a compaction.
  int64_t part_count = 1;
  std::optional<FileInfo> info;  ///< If the listing told.
};

/// Nothing if the file is gone.
std::optional<FileInfo> info_of(const Store& store, const LogFile& file);

/// Nothing unless the name is that of a commit, a checksum, a checkpoint or a compaction.
std::optional<LogFile> parse_log_name(std::string_view name);

struct Checkpoint {
  int64_t version;
  std::vector<LogFile> parts;
  BufferPtr content;  ///< Of a sole part that is small and remote, once it has been fetched.
};

/// The log's files from a version on, oldest first. Commits that land meanwhile may be missed.
std::vector<LogFile> list_log(const Store& store, int64_t from_version = 0);

/// Whether a version can be read from the file, alone or with earlier ones.
bool holds_version(const LogFile& file);

/// Those whose parts are all there, oldest first.
std::vector<Checkpoint> complete_checkpoints(const std::vector<LogFile>& files);

/// Parses a JSON file of the log, which must exist.
Actions read_actions(const Store& store, const std::string& path);

/// The same, to be kept. Those who hold a large file at the same time share one copy.
std::shared_ptr<const Actions> read_shared_actions(const Store& store, const std::string& path);

/// Visits such files in order, while it reads the next ones.
void for_each_actions(const Store& store, const std::vector<LogFile>& files, int threads,
                      const std::function<void(const LogFile&, const Actions&)>& visit);

}  // namespace deltaic
