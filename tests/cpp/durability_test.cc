// What a power failure would leave on a local disk. This program stands in for the C library's
// fsync and link, so it sees the calls that the real store makes.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>

#include "base/scratch_folder.h"
#include "deltaic/connection.h"
#include "deltaic/error.h"

namespace deltaic {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNone;

struct stat status_of(const fs::path& path) {
  struct stat status{};
  ::stat(path.c_str(), &status);
  return status;
}

class Disk;
Disk* watched = nullptr;

/// A warehouse in a folder where nothing counts as stored until it has been synced.
class Disk {
 public:
  Disk() { watched = this; }
  ~Disk() { watched = nullptr; }
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;

  /// Returns the error, if there is one.
  std::optional<ErrorCode> run(const std::string& statement) try {
    lake_.sql(statement);
    return std::nullopt;
  } catch (const Error& error) {
    return error.code();
  }

  [[nodiscard]] int64_t count() const { return lake_.table("t").count(); }

  /// The next so many syncs of paths with this ending fail.
  void break_syncs(std::string ending, int count) {
    broken_ending_ = std::move(ending);
    broken_syncs_ = count;
  }

  bool sync(int descriptor) {
    const std::scoped_lock lock(mutex_);
    const fs::path path = fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor));
    if (path.native().ends_with(broken_ending_) && broken_syncs_-- > 0) return false;
    const struct stat status = status_of(path);
    synced_[status.st_ino] = {.size = status.st_size, .written = status.st_mtim.tv_nsec};
    if (!S_ISDIR(status.st_mode)) return true;
    for (const fs::path& entry : fs::directory_iterator(path))
      synced_[status.st_ino].entries[entry.filename()] = status_of(entry).st_ino;
    return true;
  }

  /// A log entry may reach the disk as soon as it has its name.
  void publish(const fs::path& staged) {
    const std::scoped_lock lock(mutex_);
    if (!has_content(staged)) published_too_early += staged.native() + '\n';
    published_too_early += files_at_risk();
  }

  /// Apart from hidden files and checksums, which readers can do without.
  [[nodiscard]] std::string files_at_risk() const {
    std::string paths;
    for (const fs::path& path : fs::recursive_directory_iterator(root_)) {
      if (path.filename().native().starts_with('.') || path.extension() == ".crc") continue;
      if (fs::is_regular_file(path) && !(has_content(path) && has_name(path)))
        paths += path.native() + '\n';
    }
    return paths;
  }

  std::string published_too_early;

 private:
  struct Synced {
    int64_t size = 0;
    int64_t written = 0;  ///< Tells apart files that have had the same number.
    std::map<std::string, ino_t> entries;
  };

  [[nodiscard]] bool has_content(const fs::path& path) const {
    const struct stat status = status_of(path);
    const auto found = synced_.find(status.st_ino);
    return found != synced_.end() && found->second.size == status.st_size &&
           found->second.written == status.st_mtim.tv_nsec;
  }

  [[nodiscard]] bool has_name(const fs::path& path) const {
    if (path == root_) return true;
    const auto folder = synced_.find(status_of(path.parent_path()).st_ino);
    if (folder == synced_.end()) return false;
    const auto entry = folder->second.entries.find(path.filename());
    return entry != folder->second.entries.end() && entry->second == status_of(path).st_ino &&
           has_name(path.parent_path());
  }

  ScratchFolder folder_;
  fs::path root_ = fs::canonical(folder_.path());
  Connection lake_{(root_ / "new" / "warehouse").native()};
  std::mutex mutex_;
  std::map<ino_t, Synced> synced_;
  std::string broken_ending_;
  int broken_syncs_ = 0;
};

TEST_CASE("files are durable before their commit is visible, and it is before it is reported") {
  Disk disk;
  const char* creation =
      "CREATE TABLE t (n INT, a INT, b INT) PARTITIONED BY (a, b) TBLPROPERTIES ("
      "delta.enableDeletionVectors = true, delta.enableChangeDataFeed = true, "
      "delta.checkpointInterval = 2, delta.checkpointPolicy = 'v2')";
  for (const std::string statement : {
           creation,
           "INSERT INTO t VALUES (1, 1, 1), (2, 1, 1), (3, 1, 2), (4, 2, 1)",
           "DELETE FROM t WHERE n = 1",
           "UPDATE t SET a = 3 WHERE n = 3",
           "OPTIMIZE t",
           "CREATE TABLE shallow SHALLOW CLONE t",
           "CREATE TABLE deep DEEP CLONE t",
           "ALTER TABLE deep RENAME TO copy",
       }) {
    CAPTURE(statement);
    REQUIRE(!disk.run(statement));
    CHECK_EQ(disk.published_too_early, kNone);
    CHECK_EQ(disk.files_at_risk(), kNone);
  }
}

TEST_CASE("a failed sync is never taken for a durable one") {
  Disk disk;
  REQUIRE(!disk.run("CREATE TABLE t (n INT)"));
  const std::string insert = "INSERT INTO t VALUES (1)";

  SUBCASE("of a data file or a log entry, it commits nothing") {
    for (const char* ending : {".parquet", ".tmp"}) {
      disk.break_syncs(ending, 1);
      CHECK(disk.run(insert) == ErrorCode::Storage);
      CHECK(disk.count() == 0);
    }
  }
  SUBCASE("of a large file, which is synced in the background, likewise") {
    const std::string large = "INSERT INTO t SELECT id FROM range(1000000)";
    disk.break_syncs(".parquet", 1);
    CHECK(disk.run(large) == ErrorCode::Storage);
    CHECK(disk.count() == 0);
    CHECK(!disk.run(large));
    CHECK_EQ(disk.published_too_early, kNone);
  }
  SUBCASE("of the log's folder, it is repeated") {
    disk.break_syncs("_delta_log", 1);
    CHECK(!disk.run(insert));
    CHECK_EQ(disk.files_at_risk(), kNone);
  }
  SUBCASE("if that fails too, the first reader of the commit syncs it") {
    disk.break_syncs("_delta_log", 2);
    CHECK(disk.run(insert) == ErrorCode::CommitUnknown);
    CHECK_NE(disk.files_at_risk(), kNone);
    CHECK(disk.count() == 1);
    CHECK_EQ(disk.files_at_risk(), kNone);
  }
}

}  // namespace
}  // namespace deltaic

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int fsync(int descriptor) {
  if (deltaic::watched == nullptr) return static_cast<int>(syscall(SYS_fsync, descriptor));
  if (deltaic::watched->sync(descriptor)) return 0;
  errno = EIO;
  return -1;
}

extern "C" int link(const char* from, const char* to) noexcept {
  if (deltaic::watched != nullptr) deltaic::watched->publish(from);
  return linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
