// Writes two versions of a table in the folder given, and reads both.
#include <arrow/builder.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/table.h>
#include <deltaic/deltaic.h>

#include <iostream>

namespace {

deltaic::Batch orders(const std::vector<int64_t>& totals) {
  arrow::Int64Builder builder;
  if (!builder.AppendValues(totals).ok()) throw std::bad_alloc();
  return arrow::RecordBatch::Make(arrow::schema({{"total", arrow::int64()}}), std::ssize(totals),
                                  {builder.Finish().ValueOrDie()});
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string path = argc > 1 ? argv[1] : "./orders";
  deltaic::write_table(path, orders({10, 250}));
  deltaic::write_table(path, orders({400}), {.mode = deltaic::SaveMode::Append});

  const auto first = deltaic::Table::open(path, 0);
  std::cout << "Large orders at first: "
            << first.scan({.where = {"total > 100"}}).to_table()->num_rows() << '\n';

  deltaic::Connection connection;
  connection.register_table("orders", first.at_version());
  const auto sum = connection.sql("SELECT sum(total) FROM orders").to_table();
  std::cout << "Total now: " << sum->column(0)->GetScalar(0).ValueOrDie()->ToString() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
