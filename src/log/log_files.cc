#include "log/log_files.h"

#include <map>
#include <mutex>

#include "base/fail.h"
#include "base/process.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "log/probe.h"
#include "protocol/action_json.h"
#include "protocol/paths.h"

namespace deltaic {
namespace {

constexpr size_t kVersionDigits = 20;
constexpr size_t kUuidLength = 36;
constexpr size_t kLeastSharedBytes = 128 << 10;

/// By location and by a hash of the text, since a table can be replaced by another.
struct SharedActions {
  std::mutex mutex;
  std::map<std::pair<std::string, size_t>, std::weak_ptr<const Actions>> held;
};

BufferPtr read_entry(const Store& store, const std::string& path) {
  BufferPtr text = store.read(path);
  if (!text) fail(ErrorCode::Corrupt, "The log entry {} is missing", store.locate(path));
  return text;
}

std::optional<int64_t> parse_version(std::string_view text) {
  if (text.size() != kVersionDigits || !is_digit(text[0])) return std::nullopt;
  return parse_number<int64_t>(text);
}

}  // namespace

std::optional<LogFile> parse_log_name(std::string_view name) {
  const auto parts = split(name, '.');
  const auto version = parse_version(parts[0]);
  if (!version || parts.size() < 2) return std::nullopt;
  const auto file = [&](LogFile::Kind kind, int64_t last, int64_t part_count = 1) {
    return LogFile{kind, fmt::format("{}/{}", kLogFolder, name), *version, last, part_count};
  };
  const bool is_json = parts.back() == "json";
  const bool is_parquet = parts.back() == "parquet";
  if (parts.size() == 2 && is_json) return file(LogFile::Kind::Commit, *version);
  if (parts.size() == 2 && parts[1] == "crc") return file(LogFile::Kind::Checksum, *version);
  if (parts.size() == 4 && parts[2] == "compacted" && is_json) {
    const auto last = parse_version(parts[1]);
    if (last && *last >= *version) return file(LogFile::Kind::Compaction, *last);
  }
  if (parts[1] != "checkpoint") return std::nullopt;
  if ((parts.size() == 3 && is_parquet) ||
      (parts.size() == 4 && parts[2].size() == kUuidLength && (is_parquet || is_json))) {
    return file(LogFile::Kind::Checkpoint, *version);
  }
  if (parts.size() == 5 && is_parquet) {
    const auto part = parse_number<int64_t>(parts[2]);
    const auto count = parse_number<int64_t>(parts[3]);
    if (part && count && *part >= 1 && *part <= *count) {
      return file(LogFile::Kind::Checkpoint, *version, *count);
    }
  }
  return std::nullopt;
}

std::optional<FileInfo> info_of(const Store& store, const LogFile& file) {
  return file.info ? file.info : store.stat(file.path);
}

std::string commit_path(int64_t version) {
  return fmt::format("{}/{:020}.json", kLogFolder, version);
}

std::string checksum_path(int64_t version) {
  return fmt::format("{}/{:020}.crc", kLogFolder, version);
}

std::string checkpoint_path(int64_t version) {
  return fmt::format("{}/{:020}.checkpoint.parquet", kLogFolder, version);
}

std::string compaction_path(int64_t first, int64_t last) {
  return fmt::format("{}/{:020}.{:020}.compacted.json", kLogFolder, first, last);
}

std::string sidecar_path(const Sidecar& sidecar) {
  const std::string path = decode_path(sidecar.path);
  return fmt::format("{}/{}", kSidecarFolder, path.substr(path.rfind('/') + 1));
}

std::vector<LogFile> list_log(const Store& store, int64_t from_version) {
  if (!store.can_list()) return probe_log(store, from_version);
  std::vector<LogFile> files;
  for (const FolderEntry& entry : store.list(kLogFolder, fmt::format("{:020}", from_version))) {
    if (auto file = parse_log_name(entry.name))
      files.emplace_back(*std::move(file)).info = entry.info;
  }
  return files;
}

bool holds_version(const LogFile& file) {
  return file.kind == LogFile::Kind::Commit ||
         (file.kind == LogFile::Kind::Checkpoint && file.part_count == 1);
}

std::vector<Checkpoint> complete_checkpoints(const std::vector<LogFile>& files) {
  std::vector<Checkpoint> complete;
  std::map<std::pair<int64_t, int64_t>, std::vector<LogFile>> unfinished;
  for (const LogFile& file : files) {
    if (file.kind != LogFile::Kind::Checkpoint) continue;
    auto& parts = unfinished[{file.version, file.part_count}];
    parts.push_back(file);
    if (std::ssize(parts) == file.part_count)
      complete.push_back({file.version, std::exchange(parts, {})});
  }
  return complete;
}

Actions read_actions(const Store& store, const std::string& path) {
  return parse_actions(view_of(*read_entry(store, path)), store.locate(path));
}

std::shared_ptr<const Actions> read_shared_actions(const Store& store, const std::string& path) {
  const BufferPtr entry = read_entry(store, path);
  const std::string_view text = view_of(*entry);
  const auto parse = [&] {
    return std::make_shared<const Actions>(parse_actions(text, store.locate(path)));
  };
  if (text.size() < kLeastSharedBytes) return parse();
  const std::pair key(store.locate(path), std::hash<std::string_view>()(text));
  auto& shared = per_process<SharedActions>();
  std::unique_lock lock(shared.mutex);
  if (auto actions = shared.held[key].lock()) return actions;
  lock.unlock();
  auto actions = parse();
  lock.lock();
  std::erase_if(shared.held, [](const auto& item) { return item.second.expired(); });
  shared.held[key] = actions;
  return actions;
}

void for_each_actions(const Store& store, const std::vector<LogFile>& files, int threads,
                      const std::function<void(const LogFile&, const Actions&)>& visit) {
  ThreadPool& pool = store.pool(threads);
  const size_t run = std::max(pool.size(), 16);
  for (size_t first = 0; first < files.size(); first += run) {
    check_interrupt();
    std::vector<std::shared_ptr<const Actions>> read(std::min(run, files.size() - first));
    pool.for_each(read.size(),
                  [&](size_t i) { read[i] = read_shared_actions(store, files[first + i].path); });
    for (size_t i = 0; i < read.size(); ++i) visit(files[first + i], *read[i]);
  }
}

}  // namespace deltaic
