#include "disk_store.h"

#include <arrow/io/memory.h>

#include "storage/local_store.h"

namespace deltaic::simulation {
namespace {

using Call = Disk::Call;

BufferPtr joined(std::span<const BufferPtr> parts) {
  return unwrap(arrow::ConcatenateBuffers({parts.begin(), parts.end()}));
}

/// A disk shows a file while it is written, and an object store only when it is finished.
class DiskSink final : public FileSink {
 public:
  DiskSink(Disk& disk, std::string path) : disk_(disk), path_(std::move(path)) { show("create"); }
  DiskSink(const DiskSink&) = delete;
  DiskSink& operator=(const DiskSink&) = delete;

  ~DiskSink() override {
    try {
      if (!is_finished_) disk_.call(Call::Write, "abandon", path_, [&] { disk_.remove(path_); });
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The file stays, as a stray.
    }
  }

  void append(std::span<const BufferPtr> parts) override {
    parts_.push_back(joined(parts));
    show("append to");
  }

  FileInfo finish() override {
    disk_.call(Call::Write, "finish", path_, [&] {
      disk_.write(path_, joined(parts_));
      disk_.sync(path_);
    });
    is_finished_ = true;
    return disk_.find(path_).value_or(Disk::File()).info();
  }

 private:
  void show(std::string_view verb) {
    if (!disk_.is_remote())
      disk_.call(Call::Write, verb, path_, [&] { disk_.write(path_, joined(parts_)); });
  }

  Disk& disk_;
  std::string path_;
  std::vector<BufferPtr> parts_;
  bool is_finished_ = false;
};

class DiskStore final : public Store {
 public:
  DiskStore(Disk& disk, std::string root) : disk_(disk), root_(std::move(root)) {}

  [[nodiscard]] std::string locate(std::string_view path) const override {
    if (path.empty()) return root_;
    return path.starts_with('/') ? std::string(path) : fmt::format("{}/{}", root_, path);
  }

  [[nodiscard]] std::shared_ptr<Store> neighbor(std::string_view location) const override {
    return std::make_shared<DiskStore>(disk_, std::string(location));
  }

  [[nodiscard]] bool is_remote() const override { return disk_.is_remote(); }

  [[nodiscard]] std::vector<FolderEntry> list(std::string_view folder,
                                              std::string_view from) const override {
    std::vector<FolderEntry> entries = disk_.list(locate(folder));
    std::erase_if(entries, [&](const FolderEntry& entry) { return entry.name < from; });
    if (!is_remote()) {
      for (FolderEntry& entry : entries) entry = {entry.name};
    }
    return entries;
  }

  [[nodiscard]] Lister lister(std::string_view /*top*/) const override {
    return [this](const std::string& folder) { return disk_.list(locate(folder)); };
  }

  [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const override {
    if (path.ends_with('/') && !is_remote()) return disk_.stat_folder(locate(path));
    const auto file = find("stat", path);
    return file ? std::optional(file->info()) : std::nullopt;
  }

  [[nodiscard]] std::shared_ptr<arrow::io::RandomAccessFile> open(
      std::string_view path, std::optional<int64_t> /*size*/) const override {
    const auto file = find("read", path);
    return file ? std::make_shared<arrow::io::BufferReader>(file->content) : nullptr;
  }

  std::unique_ptr<FileSink> create(std::string_view path) override {
    return std::make_unique<DiskSink>(disk_, locate(path));
  }

  bool put_if_absent(std::string_view path, std::span<const BufferPtr> parts) override {
    return disk_.create_if_absent(locate(path), joined(parts));
  }

  void put(std::string_view path, std::span<const BufferPtr> parts) override {
    const std::string file = locate(path);
    disk_.call(Call::Write, "put", file, [&] {
      disk_.write(file, joined(parts));
      disk_.sync(file);
    });
  }

  void put_hint(std::string_view path, std::span<const BufferPtr> parts) override {
    const std::string file = locate(path);
    disk_.call(Call::Write, "put hint", file, [&] { disk_.write(file, joined(parts)); });
  }

  void remove(std::string_view path) override {
    const std::string file = locate(path);
    disk_.call(Call::Write, "remove", file, [&] { disk_.remove(file); });
  }

  /// An object store takes them all at once, in no order.
  void remove_all(const std::vector<std::string>& paths, int threads) override {
    if (is_remote()) return Store::remove_all({paths.rbegin(), paths.rend()}, threads);
    Store::remove_all(paths, threads);
  }

 private:
  [[nodiscard]] std::optional<Disk::File> find(std::string_view verb, std::string_view path) const {
    const std::string file = locate(path);
    std::optional<Disk::File> found;
    disk_.call(Call::Read, verb, file, [&] { found = disk_.find(file); });
    return found;
  }

  Disk& disk_;
  std::string root_;
};

}  // namespace

Mount::Mount(Disk& disk) {
  replace_local_stores(
      [&disk](std::string root) { return std::make_shared<DiskStore>(disk, std::move(root)); });
}

Mount::~Mount() { replace_local_stores({}); }

}  // namespace deltaic::simulation
