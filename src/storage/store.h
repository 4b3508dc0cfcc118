#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/arrow.h"
#include "deltaic/settings.h"

namespace arrow::io {
class RandomAccessFile;
}

namespace deltaic {

class ThreadPool;

struct FileInfo {
  int64_t size = 0;
  int64_t modified_millis = 0;

  bool operator==(const FileInfo&) const = default;
};

struct FolderEntry {
  std::string name;
  bool is_folder = false;  ///< A link to a folder is not one, so no walk leaves its root.
  std::optional<FileInfo> info;
};

/// A new file being written. Destroying it before `finish` removes the file.
class FileSink {
 public:
  virtual ~FileSink() = default;
  virtual void append(std::span<const BufferPtr> parts) = 0;

  /// Makes the file and its name durable.
  virtual FileInfo finish() = 0;
};

/// The files under one root. Paths are relative to it, or absolute. Any thread may call.
class Store {
 public:
  /// Gives what a folder holds, with each file's `info`.
  using Lister = std::function<std::vector<FolderEntry>(const std::string& folder)>;

  virtual ~Store() = default;

  /// Where a path is, in the form that users write. It holds no secret.
  [[nodiscard]] virtual std::string locate(std::string_view path = {}) const = 0;

  /// What opens this store again. It may hold secrets.
  [[nodiscard]] virtual std::string address() const { return locate(); }

  /// The store at another location, which this one's files have named.
  [[nodiscard]] virtual std::shared_ptr<Store> neighbor(std::string_view location) const = 0;

  /// Whether each call costs a round trip, so that it pays to make many at once.
  [[nodiscard]] virtual bool is_remote() const { return false; }

  [[nodiscard]] virtual bool can_list() const { return true; }

  /// If a catalog decides the table's commits, the properties that it demands of the table.
  [[nodiscard]] virtual std::optional<std::map<std::string, std::string>> catalog_demands() const {
    return std::nullopt;
  }

  /// The entries of a folder, by name, that are not below `from`. A missing folder has none. They
  /// have their kind and `info` only if the store gets those for free.
  [[nodiscard]] virtual std::vector<FolderEntry> list(std::string_view folder,
                                                      std::string_view from = {}) const = 0;

  /// For a walk of the folders from `top` down. All are empty or end in a slash.
  [[nodiscard]] virtual Lister lister(std::string_view top) const = 0;

  /// Nothing if there is no such file.
  [[nodiscard]] virtual std::optional<FileInfo> stat(std::string_view path) const = 0;

  /// Null if there is no such file. Its expected `size` can save a request.
  [[nodiscard]] virtual std::shared_ptr<arrow::io::RandomAccessFile> open(
      std::string_view path, std::optional<int64_t> size = {}) const = 0;

  /// A whole file, or null if there is none.
  [[nodiscard]] virtual BufferPtr read(std::string_view path) const;

  /// Says that a commit may be coming. A store that is read only throws.
  virtual void expect_write() {}

  /// Starts a file under a name that nobody else uses.
  virtual std::unique_ptr<FileSink> create(std::string_view path) = 0;

  /// Atomically and durably creates a file, or returns false if it exists. Throws
  /// `CommitUnknown` if it may have been created, and any other code only if it was not.
  virtual bool put_if_absent(std::string_view path, std::span<const BufferPtr> parts) = 0;

  /// Atomically creates or replaces a file.
  virtual void put(std::string_view path, std::span<const BufferPtr> parts) = 0;

  /// As `put`, for a file that readers can do without, so it may end up missing or empty.
  virtual void put_hint(std::string_view path, std::span<const BufferPtr> parts) {
    put(path, parts);
  }

  /// Removes a file, or an empty folder if the path ends in a slash. Finding neither is no error.
  virtual void remove(std::string_view path) = 0;

  /// The same for many. With one thread, a folder goes after the paths that come before it.
  virtual void remove_all(const std::vector<std::string>& paths, int threads = 1);

  /// For work that mostly calls this store.
  [[nodiscard]] ThreadPool& pool(int threads) const;

  /// Throws if a catalog reserves the upkeep of the table for itself.
  void require_upkeep(std::string_view operation) const;

  /// Visits the files below `folder`, which is empty or ends in a slash, in the subfolders that
  /// `enter` accepts. Folders that hold a table of their own are left out.
  void walk(const std::string& folder, const std::function<bool(const std::string&)>& enter,
            const std::function<void(const std::string&, const FileInfo&)>& visit) const;
};

/// The store at a path or URL.
std::shared_ptr<Store> open_store(std::string_view location, const Settings& settings = {});

/// The absolute path that a path or `file:` URL names. Other URLs are refused.
std::string local_path(std::string_view location);

}  // namespace deltaic
