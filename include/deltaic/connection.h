#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "deltaic/table.h"

namespace arrow {
struct Scalar;
}

namespace deltaic {

/// The values of a statement's `?` and `:name` markers. They are never read as SQL.
struct Parameters {
  std::vector<std::shared_ptr<arrow::Scalar>> positional;
  std::map<std::string, std::shared_ptr<arrow::Scalar>> named;
};

/// Runs SQL over delta.`path`, parquet.`path`, csv.`path`, json.`path` and registered names.
/// Any thread may call it.
class Connection {
 public:
  explicit Connection(const Settings& settings = {}, Dialect dialect = Dialect::Spark);

  /// Makes a version of a table, or some rows, visible to SQL. It replaces an earlier one of that
  /// name.
  void register_table(std::string_view name, const Table& table);
  void register_rows(std::string_view name, BatchStream rows);

  /// Runs one statement. The result may outlive the connection.
  [[nodiscard]] BatchStream sql(std::string_view statement,
                                const Parameters& parameters = {}) const;

  /// Parses statements separated by semicolons, then runs them in turn and passes on each result.
  void run_script(std::string_view script, const std::function<void(BatchStream)>& on_result) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace deltaic
