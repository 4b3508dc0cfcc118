// The end of a long log on a disk is found without a listing, and a hole is never taken for it.
#include <doctest/doctest.h>

#include <array>
#include <chrono>
#include <filesystem>

#include "base/scratch_folder.h"
#include "deltaic/deltaic.h"
#include "log/cleanup.h"
#include "log/snapshot.h"
#include "protocol/arrow_types.h"
#include "storage/forwarding_store.h"

namespace deltaic {
namespace {

using namespace std::chrono_literals;

class CountingStore final : public ForwardingStore {
 public:
  using ForwardingStore::ForwardingStore;

  [[nodiscard]] std::vector<FolderEntry> list(std::string_view folder,
                                              std::string_view from) const override {
    ++listings;
    return inner().list(folder, from);
  }

  mutable int listings = 0;
};

/// A checkpoint at version 300, and commits up to 305.
struct LongLog {
  LongLog() {
    write_table(folder.path().string(), make_batch({{"n", {TypeId::Long}}}, {{Int128{1}}}));
    add_commits(1, 300);
    Table::open(folder.path().string()).create_checkpoint();
    add_commits(301, 305);
  }

  void add_commits(int64_t first, int64_t last) const {
    for (int64_t version = first; version <= last; ++version)
      store->put_hint(commit_path(version), std::array{arrow::Buffer::FromString("{}")});
  }

  /// As if the table had been idle for two days.
  void settle() const {
    const auto time = std::filesystem::file_time_type::clock::now() - 48h;
    last_write_time(folder.path() / commit_path(305), time);
    last_write_time(folder.path() / kLogFolder, time + 5ms);
  }

  [[nodiscard]] SnapshotPtr load(std::optional<int64_t> version = {}) const {
    return Snapshot::load(store, {}, version);
  }

  ScratchFolder folder;
  std::shared_ptr<CountingStore> store =
      std::make_shared<CountingStore>(open_store(folder.path().string()));
};

TEST_CASE_FIXTURE(LongLog, "a long log is opened, trusted and cleaned up without a listing") {
  settle();
  const SnapshotPtr latest = load();
  CHECK(latest->version() == 305);
  CHECK(latest->detail().row_count == 1);
  CHECK(latest->is_anchored());
  CHECK(load(302)->version() == 302);
  clean_up_log(*latest);
  CHECK(store->listings == 0);
  CHECK(load(7)->version() == 7);
}

TEST_CASE_FIXTURE(LongLog, "a narrow hole in a long log is found whatever the times say") {
  settle();
  const SnapshotPtr stale = load();
  add_commits(310, 310);
  last_write_time(folder.path() / kLogFolder, last_write_time(folder.path() / commit_path(305)));
  CHECK_THROWS_WITH(std::ignore = load(), doctest::Contains("306.json is missing"));
  CHECK(!stale->is_anchored());
}

TEST_CASE_FIXTURE(LongLog, "a wide hole in a long log is found by the folder's time") {
  settle();
  const SnapshotPtr stale = load();
  add_commits(900, 900);
  CHECK_THROWS_WITH(std::ignore = load(), doctest::Contains("306.json is missing"));
  CHECK(!stale->is_anchored());
}

}  // namespace
}  // namespace deltaic
