// The paths that run on several threads, through the public API. They are here for the thread
// sanitizer, so each is just large enough to be split.
#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <doctest/doctest.h>

#include <fstream>
#include <future>

#include "base/arrow.h"
#include "base/scratch_folder.h"
#include "deltaic/deltaic.h"

namespace deltaic {
namespace {

constexpr int64_t kRows = 20'000;
constexpr int kWriters = 4;

const Settings& four_threads() {
  static const Settings kSettings{.threads = 4};
  return kSettings;
}

Settings little_memory() { return {.threads = 4, .memory_limit = 4 << 20}; }

/// The ids from `first` to `end - 1`, each with its remainder by `parts` and some text.
Batch rows(int64_t first, int64_t end, int64_t parts = 4) {
  arrow::Int64Builder ids;
  arrow::Int64Builder remainders;
  arrow::StringBuilder texts;
  for (int64_t id = first; id < end; ++id) {
    check(ids.Append(id));
    check(remainders.Append(id % parts));
    check(texts.Append("the text of row " + std::to_string(id)));
  }
  const auto schema =
      arrow::schema({{"id", arrow::int64()}, {"part", arrow::int64()}, {"text", arrow::utf8()}});
  return arrow::RecordBatch::Make(
      schema, end - first,
      {unwrap(ids.Finish()), unwrap(remainders.Finish()), unwrap(texts.Finish())});
}

BatchStream in_small_batches(const Batch& all) {
  constexpr int64_t kStep = 500;
  return {all->schema(), [all, next = int64_t{0}]() mutable {
            return next < all->num_rows() ? all->Slice(std::exchange(next, next + kStep), kStep)
                                          : nullptr;
          }};
}

/// Whether the first column has each number from `first` to `end - 1` once.
bool has_ids(BatchStream stream, int64_t first, int64_t end) {
  std::vector<int64_t> ids;
  while (const Batch batch = stream.next()) {
    const auto& column = dynamic_cast<const arrow::Int64Array&>(*batch->column(0));
    ids.insert(ids.end(), column.raw_values(), column.raw_values() + column.length());
  }
  std::ranges::sort(ids);
  return std::ssize(ids) == end - first && ids.front() == first && ids.back() == end - 1 &&
         std::ranges::adjacent_find(ids) == ids.end();
}

void on_each_thread(const std::function<void(int64_t)>& work) {
  std::vector<std::future<void>> threads;
  for (int i = 0; i < kWriters; ++i) threads.push_back(std::async(std::launch::async, work, i));
  for (auto& thread : threads) thread.get();
}

struct TableFolder {
  [[nodiscard]] Table open() const { return Table::open(path, {}, four_threads()); }

  /// Four files, of several row groups each.
  void fill(const Properties& properties = {}) const {
    for (int64_t first = 0; first < kRows; first += kRows / 4) {
      write_table(
          path, rows(first, first + (kRows / 4)),
          {.mode = SaveMode::Append, .properties = properties, .parquet = {.row_group_rows = 1000}},
          four_threads());
    }
  }

  ScratchFolder folder;
  std::string path = folder.path() / "table";
};

TEST_CASE_FIXTURE(TableFolder, "threads scan one table at once, and may stop early") {
  fill();
  const Table table = open();
  on_each_thread([&](int64_t thread) {
    CHECK(has_ids(table.scan(), 0, kRows));
    CHECK(has_ids(table.scan({.where = {"id >= " + std::to_string(thread * 3000)}}), thread * 3000,
                  kRows));
    CHECK(table.scan().next()->num_rows() > 0);
  });
}

TEST_CASE_FIXTURE(TableFolder, "a write spills its many partitions, and gives each one file") {
  constexpr int64_t kPartitions = 300;
  write_table(path, in_small_batches(rows(0, 3 * kRows, kPartitions)),
              {.partition_by = std::vector<std::string>{"part"}}, little_memory());
  CHECK(has_ids(open().scan(), 0, 3 * kRows));
  CHECK(open().file_paths().size() == kPartitions);
}

TEST_CASE_FIXTURE(TableFolder, "CSV and JSON lines are imported in several blocks") {
  for (const std::string format : {"csv", "json"}) {
    const std::string source = folder.path() / ("rows." + format);
    std::ofstream file(source);
    if (format == "csv") file << "id,day\n";
    for (int64_t id = 0; id < kRows; ++id) {
      file << (format == "csv" ? "" : "{\"id\":") << id
           << (format == "csv" ? ",2024-01-31\n" : "}\n");
    }
    file.close();
    write_table(path + format, read_files({source}, {}, little_memory()), {}, four_threads());
    CHECK(has_ids(Table::open(path + format).scan(), 0, kRows));
  }
}

TEST_CASE_FIXTURE(TableFolder, "MERGE edits several files") {
  SUBCASE("by rewriting them") { fill(); }
  SUBCASE("with deletion vectors") { fill({{"delta.enableDeletionVectors", "true"}}); }
  using enum MergeClause::When;
  using enum MergeClause::Action;
  const ChangeResult result = open().merge(
      in_small_batches(rows(1000, kRows + 1000)),
      {"s.id = t.id",
       "s",
       "t",
       {{Matched, Update, "s.part = 1"}, {NotMatched, Insert}, {NotMatchedBySource, Delete}}});
  CHECK(result.rows_updated == (kRows - 1000) / 4);
  CHECK(has_ids(open().scan(), 1000, kRows + 1000));
}

TEST_CASE_FIXTURE(TableFolder, "OPTIMIZE compacts and sorts") {
  fill();
  CHECK(open().optimize().removed_sizes.size() == 4);
  CHECK(!open().optimize({.z_order = {"part", "id"}, .full = true}).added_sizes.empty());
  CHECK(has_ids(open().scan(), 0, kRows));
}

TEST_CASE_FIXTURE(TableFolder, "a Z-order that outgrows its memory sorts on the disk") {
  write_table(path, rows(0, 8 * kRows));
  CHECK(!Table::open(path, {}, little_memory())
             .optimize({.z_order = {"part", "text"}, .full = true})
             .added_sizes.empty());
  CHECK(has_ids(open().scan(), 0, 8 * kRows));
}

TEST_CASE_FIXTURE(TableFolder, "every append of concurrent writers lands once") {
  constexpr int64_t kAppends = 6;
  write_table(path, rows(0, 10));
  on_each_thread([&](int64_t thread) {
    for (int64_t i = 0; i < kAppends; ++i) {
      const int64_t first = 10 * (1 + (thread * kAppends) + i);
      write_table(path, rows(first, first + 10), {.mode = SaveMode::Append}, four_threads());
    }
  });
  CHECK(open().version() == kWriters * kAppends);
  CHECK(has_ids(open().scan(), 0, 10 * (1 + (kWriters * kAppends))));
}

TEST_CASE_FIXTURE(TableFolder, "threads share a connection to query and delete") {
  const Connection lake(path, four_threads());
  lake.write("t", rows(0, kRows));
  on_each_thread([&](int64_t thread) {
    const std::string bound = std::to_string(thread + 1);
    CHECK(has_ids(lake.sql("SELECT part FROM t GROUP BY part HAVING count(DISTINCT text) > 1"), 0,
                  4));
    lake.sql("DELETE FROM t WHERE id < " + bound);
  });
  CHECK(has_ids(lake.table("t").scan(), kWriters, kRows));
}

}  // namespace
}  // namespace deltaic
