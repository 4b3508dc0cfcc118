#include "storage/local_store.h"

#include <arrow/io/file.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"

namespace deltaic {
namespace {

constexpr mode_t kFileMode = 0666;
constexpr mode_t kFolderMode = 0777;
constexpr int64_t kLeastEarlyBytes = 256 << 10;

/// The kernel has written back whatever is older than this.
constexpr int64_t kWriteBackSeconds = 600;

[[noreturn]] void fail_to(std::string_view verb, std::string_view path,
                          ErrorCode code = ErrorCode::Storage) {
  if (code == ErrorCode::Storage && (errno == EACCES || errno == EROFS))
    code = ErrorCode::Forbidden;
  fail(code, "Cannot {} {}: {}", verb, path, std::generic_category().message(errno));
}

bool is_missing() { return errno == ENOENT || errno == ENOTDIR; }

std::string parent_of(const std::string& path) {
  return path.substr(0, std::max<size_t>(path.rfind('/'), 1));
}

FileInfo info_of(const struct stat& status) {
  return {status.st_size, (status.st_mtim.tv_sec * 1000) + (status.st_mtim.tv_nsec / 1'000'000)};
}

void sync_folder(const std::string& folder, ErrorCode code = ErrorCode::Storage) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // A folder that may be written but not read cannot be synced, nor can one on some network mounts.
  if (descriptor < 0 && errno == EACCES) return;
  const bool synced = descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL);
  const int cause = errno;
  if (descriptor >= 0) close(descriptor);
  errno = cause;
  if (!synced) fail_to("sync", folder, code);
}

/// The names of folders longer than `synced_length` are left for the caller to sync.
void make_folder(const std::string& folder, size_t synced_length) {
  if (mkdir(folder.c_str(), kFolderMode) != 0 && errno != EEXIST) {
    if (errno != ENOENT) fail_to("create", folder);
    make_folder(parent_of(folder), synced_length);
    if (mkdir(folder.c_str(), kFolderMode) != 0 && errno != EEXIST) fail_to("create", folder);
  }
  if (folder.size() <= synced_length) sync_folder(parent_of(folder));
}

class LocalSink final : public FileSink {
 public:
  /// `finish` syncs the folders from the file's up to `top`, whoever made them.
  LocalSink(std::string path, const std::string& top)
      : path_(std::move(path)), top_length_(top.size()), descriptor_(try_create()) {
    if (descriptor_ < 0 && errno == ENOENT) {
      make_folder(parent_of(path_), top_length_);
      descriptor_ = try_create();
    }
    if (descriptor_ < 0) fail_to("create", path_);
  }

  ~LocalSink() override {
    close(descriptor_);
    if (!is_kept_) unlink(path_.c_str());
  }

  LocalSink(const LocalSink&) = delete;
  LocalSink& operator=(const LocalSink&) = delete;

  void append(std::span<const BufferPtr> parts) override {
    write(parts);
    // The disk starts now, so that little is left to wait for at the end.
    for (const BufferPtr& part : parts) unstarted_bytes_ += part->size();
    if (unstarted_bytes_ < kLeastEarlyBytes) return;
    sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
    unstarted_bytes_ = 0;
  }

  void write(std::span<const BufferPtr> parts) {
    std::vector<iovec> pieces;
    for (const BufferPtr& part : parts) {
      pieces.push_back({const_cast<uint8_t*>(part->data()), static_cast<size_t>(part->size())});
    }
    for (std::span<iovec> rest = pieces; !rest.empty();) {
      const auto count = static_cast<int>(std::min<size_t>(rest.size(), IOV_MAX));
      const ssize_t result = writev(descriptor_, rest.data(), count);
      if (result < 0 && errno == EINTR) continue;
      if (result < 0) fail_to("write", path_);
      auto written = static_cast<size_t>(result);
      for (; !rest.empty() && written >= rest[0].iov_len; rest = rest.subspan(1)) {
        written -= rest[0].iov_len;
      }
      if (written == 0) continue;
      rest[0] = {static_cast<char*>(rest[0].iov_base) + written, rest[0].iov_len - written};
    }
  }

  FileInfo finish() override {
    struct stat status{};
    sync();
    if (fstat(descriptor_, &status) != 0) fail_to("examine", path_);
    for (std::string name = path_; name.size() > std::max<size_t>(top_length_, 1);)
      sync_folder(name = parent_of(name));
    is_kept_ = true;
    return info_of(status);
  }

  void sync() {
    if (fsync(descriptor_) != 0) fail_to("write", path_);
  }

  void keep(bool is_kept) { is_kept_ = is_kept; }

  [[nodiscard]] const char* path() const { return path_.c_str(); }

 private:
  [[nodiscard]] int try_create() const {
    return ::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kFileMode);
  }

  std::string path_;
  size_t top_length_;
  int descriptor_;
  int64_t unstarted_bytes_ = 0;
  bool is_kept_ = false;
};

/// The whole content under a hidden name beside `target`, which vanishes with the result.
std::unique_ptr<LocalSink> stage(const std::string& target, std::span<const BufferPtr> parts,
                                 bool durable = true) {
  auto staged = std::make_unique<LocalSink>(
      fmt::format("{}/.{}.tmp", parent_of(target), new_uuid()), parent_of(target));
  staged->write(parts);
  if (durable) staged->sync();
  return staged;
}

void replace(const std::string& target, std::span<const BufferPtr> parts, bool durable) {
  const auto staged = stage(target, parts, durable);
  if (rename(staged->path(), target.c_str()) != 0) fail_to("replace", target);
  if (durable) sync_folder(parent_of(target));
}

/// A file from `put_if_absent` keeps its hidden name until the real one is durable. Its writer may
/// be slow or dead, so a reader that finds both names syncs, before anyone relies on the file.
void sync_if_new(int descriptor, const std::string& path) {
  struct stat status{};
  if (fstat(descriptor, &status) == 0 && status.st_nlink > 1 &&
      status.st_ctime > (now_millis() / 1000) - kWriteBackSeconds)
    sync_folder(parent_of(path));
}

class LocalStore final : public Store {
 public:
  explicit LocalStore(std::string root) : root_(std::move(root)) {}

  [[nodiscard]] std::string locate(std::string_view path) const override {
    if (path.empty()) return root_;
    if (path.starts_with('/')) return std::string(path);
    if (path.find("://") != std::string_view::npos) return local_path(path);
    return (root_ + '/').append(path);
  }

  [[nodiscard]] std::shared_ptr<Store> neighbor(std::string_view location) const override {
    return make_local_store(local_path(location));
  }

  [[nodiscard]] std::vector<FolderEntry> list(std::string_view folder,
                                              std::string_view from) const override {
    const std::string path = locate(folder);
    const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(path.c_str()), closedir);
    if (!entries && is_missing()) return {};
    if (!entries) fail_to("list", path);
    std::vector<FolderEntry> names;
    while (true) {
      errno = 0;
      const dirent* entry = readdir(entries.get());
      if (entry == nullptr) break;
      const std::string_view name = entry->d_name;
      if (name >= from && name != "." && name != "..") names.push_back({std::string(name)});
    }
    if (errno != 0) fail_to("list", path);
    std::ranges::sort(names, {}, &FolderEntry::name);
    return names;
  }

  [[nodiscard]] Lister lister(std::string_view /*top*/) const override {
    return [this](const std::string& folder) { return entries(folder); };
  }

  [[nodiscard]] std::vector<FolderEntry> entries(std::string_view folder) const {
    const std::string prefix = locate(folder) + '/';
    std::vector<FolderEntry> found;
    for (FolderEntry& entry : list(folder, {})) {
      std::string& name = entry.name;
      struct stat status{};
      if (lstat((prefix + name).c_str(), &status) == 0) {
        found.push_back({std::move(name), S_ISDIR(status.st_mode), info_of(status)});
      } else if (!is_missing()) {
        fail_to("examine", prefix + name);
      }
    }
    return found;
  }

  [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const override {
    const std::string file = locate(path);
    struct stat status{};
    // NFS answers from its cache about a folder and the names in it, until the folder is opened.
    if (DIR* folder = file.ends_with('/') ? opendir(file.c_str()) : nullptr) closedir(folder);
    if (::stat(file.c_str(), &status) == 0) return info_of(status);
    if (!is_missing()) fail_to("examine", file);
    return std::nullopt;
  }

  [[nodiscard]] std::shared_ptr<arrow::io::RandomAccessFile> open(
      std::string_view path, std::optional<int64_t> /*size*/) const override {
    const std::string file = locate(path);
    const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 && is_missing()) return nullptr;
    if (descriptor < 0) fail_to("open", file);
    return unwrap(arrow::io::ReadableFile::Open(descriptor, memory_pool()), ErrorCode::Storage);
  }

  [[nodiscard]] BufferPtr read(std::string_view path) const override {
    const auto file = std::static_pointer_cast<arrow::io::ReadableFile>(open(path, {}));
    if (!file) return nullptr;
    sync_if_new(file->file_descriptor(), locate(path));
    return unwrap(file->ReadAt(0, unwrap(file->GetSize(), ErrorCode::Storage)), ErrorCode::Storage);
  }

  std::unique_ptr<FileSink> create(std::string_view path) override {
    return std::make_unique<LocalSink>(locate(path), root_);
  }

  bool put_if_absent(std::string_view path, std::span<const BufferPtr> parts) override {
    const std::string target = locate(path);
    const auto staged = stage(target, parts);
    if (link(staged->path(), target.c_str()) != 0) {
      const int cause = errno;
      // NFS can make the link and still report a failure.
      struct stat status{};
      if (::stat(staged->path(), &status) != 0 || status.st_nlink < 2) {
        if (cause == EEXIST) return false;
        errno = cause;
        fail_to("atomically create", target,
                cause == EIO ? ErrorCode::CommitUnknown : ErrorCode::Storage);
      }
    }
    staged->keep(true);
    sync_folder(parent_of(target), ErrorCode::CommitUnknown);
    staged->keep(false);
    return true;
  }

  void put(std::string_view path, std::span<const BufferPtr> parts) override {
    replace(own(path), parts, true);
  }

  void put_hint(std::string_view path, std::span<const BufferPtr> parts) override {
    replace(own(path), parts, false);
  }

  void remove(std::string_view path) override {
    const std::string file = own(path);
    const int result = file.ends_with('/') ? rmdir(file.c_str()) : unlink(file.c_str());
    if (result != 0 && !is_missing() && errno != ENOTEMPTY) fail_to("remove", file);
  }

 private:
  /// Where a file is that is to be replaced or removed. A table's log and links are data, and must
  /// not lead out of its folder.
  [[nodiscard]] std::string own(std::string_view path) const {
    const std::string file = locate(path);
    bool is_inside = file.starts_with(root_ + '/') && file.find("/../") == std::string::npos;
    for (size_t end = root_.size();
         is_inside && (end = file.find('/', end + 1)) != std::string::npos;) {
      const std::string folder = file.substr(0, end);
      struct stat status{};
      // A log that is kept elsewhere is still the table's.
      is_inside = folder == root_ + "/_delta_log" || lstat(folder.c_str(), &status) != 0 ||
                  !S_ISLNK(status.st_mode);
    }
    if (!is_inside)
      fail(ErrorCode::Forbidden, "Cannot change {}, which is outside {}", path, root_);
    return file;
  }

  std::string root_;
};

std::function<std::shared_ptr<Store>(std::string)> replacement;

}  // namespace

std::shared_ptr<Store> make_local_store(std::string root) {
  return replacement ? replacement(std::move(root)) : std::make_shared<LocalStore>(std::move(root));
}

void replace_local_stores(std::function<std::shared_ptr<Store>(std::string root)> make) {
  replacement = std::move(make);
}

}  // namespace deltaic
