#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/arrow.h"

namespace arrow::io {
class RandomAccessFile;
}

namespace deltaic {

struct FileInfo {
  int64_t size = 0;
  int64_t modified_millis = 0;

  bool operator==(const FileInfo&) const = default;
};

struct FolderEntry {
  std::string name;
  bool is_folder = false;  ///< A link to a folder is not one, so no walk leaves its root.
  FileInfo info;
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
  virtual ~Store() = default;

  /// Where a path is, in the form that users write.
  [[nodiscard]] virtual std::string locate(std::string_view path = {}) const = 0;

  /// The store at another location, which this one's files have named.
  [[nodiscard]] virtual std::shared_ptr<Store> neighbor(std::string_view location) const = 0;

  /// The sorted names in a folder that are not below `from`. A missing folder has none.
  [[nodiscard]] virtual std::vector<std::string> list(std::string_view folder,
                                                      std::string_view from = {}) const = 0;

  /// What a folder holds, in no order. Slower than `list`.
  [[nodiscard]] virtual std::vector<FolderEntry> entries(std::string_view folder) const = 0;

  /// Nothing if there is no such file.
  [[nodiscard]] virtual std::optional<FileInfo> stat(std::string_view path) const = 0;

  /// Null if there is no such file.
  [[nodiscard]] virtual std::shared_ptr<arrow::io::RandomAccessFile> open(
      std::string_view path) const = 0;

  /// Starts a file under a name that nobody else uses.
  virtual std::unique_ptr<FileSink> create(std::string_view path) = 0;

  /// Atomically and durably creates a file, or returns false if it exists. Throws
  /// `CommitUnknown` if it may have been created, and any other code only if it was not.
  virtual bool put_if_absent(std::string_view path, std::span<const BufferPtr> parts) = 0;

  /// Atomically creates or replaces a file.
  virtual void put(std::string_view path, std::span<const BufferPtr> parts) = 0;

  /// As `put`, for a file that readers can do without, so a crash may leave it empty.
  virtual void put_hint(std::string_view path, std::span<const BufferPtr> parts) {
    put(path, parts);
  }

  /// Removes a file, or an empty folder if the path ends in a slash. Finding neither is no error.
  virtual void remove(std::string_view path) = 0;

  /// A whole file, or null if there is none.
  [[nodiscard]] BufferPtr read(std::string_view path) const;

  /// Visits the files below `folder`, which is empty or ends in a slash, in the subfolders that
  /// `enter` accepts. Folders that hold a table of their own are left out.
  void walk(const std::string& folder, const std::function<bool(const std::string&)>& enter,
            const std::function<void(const std::string&, const FileInfo&)>& visit) const;
};

/// The store at a path or URL.
std::shared_ptr<Store> open_store(std::string_view location);

/// The absolute path that a path or `file:` URL names. Other URLs are refused.
std::string local_path(std::string_view location);

}  // namespace deltaic
