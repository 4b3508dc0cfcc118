// Does one feature of bench/features.py through the C++ API, and prints its milliseconds and the
// rows that it gave.

#include <arrow/table.h>
#include <deltaic/deltaic.h>

#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <tuple>
#include <vector>

using namespace deltaic;

int main(int count, char** given) try {
  const std::vector<std::string> arguments(given + 1, given + count);
  const std::string& feature = arguments.at(0);
  const std::string& path = arguments.at(1);
  const std::string& inputs = arguments.at(2);
  const WriteOptions create{.partition_by = {{arguments.begin() + 3, arguments.end()}}};
  const auto frame =
      read_files({inputs + (feature == "write" ? "/rows.parquet" : "/changes.parquet")}).to_table();
  const auto open = [&] { return Table::open(path); };
  // As in the other interfaces, the SQL engine has started before the best try.
  std::ignore = Connection().sql("SELECT 1").to_table();

  int64_t rows = 0;
  const auto keep = [&](BatchStream result) { rows = result.to_table()->num_rows(); };
  const Merge upsert{
      "t.id = s.id", "s", "t", {{}, {MergeClause::When::NotMatched, MergeClause::Action::Insert}}};
  const std::map<std::string, std::function<void()>> features = {
      {"write", [&] { write_table(path, frame, create); }},
      {"import", [&] { write_table(path, read_files({inputs + "/rows.parquet"}), create); }},
      {"append", [&] { write_table(path, frame, {.mode = SaveMode::Append}); }},
      {"read", [&] { keep(open().scan()); }},
      {"filter", [&] { keep(open().scan({.where = {"bucket = 7"}})); }},
      {"group",
       [&] {
         keep(Connection().sql("SELECT bucket, count(*), sum(id) FROM delta.`" + path +
                               "` GROUP BY bucket"));
       }},
      {"delete", [&] { open().delete_rows("bucket = 7"); }},
      {"update", [&] { open().update({{"id", "id + 1"}}, "bucket = 7"); }},
      {"merge", [&] { open().merge(frame, upsert); }},
      {"compact", [&] { open().optimize(); }},
      {"z-order", [&] { open().optimize({.z_order = {"bucket", "id"}}); }},
      {"constrain", [&] { open().alter({.constraints = {{"c", "id + bucket >= 0"}}}); }},
      {"restore", [&] { open().restore(Table::open(path, 0)); }},
      {"vacuum", [&] { open().vacuum(); }},
      {"history", [&] { rows = std::ssize(open().history()); }},
      {"checkpoint", [&] { open().create_checkpoint(); }},
  };
  const auto start = std::chrono::steady_clock::now();
  features.at(feature)();
  std::cout
      << std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count()
      << ' ' << rows << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
