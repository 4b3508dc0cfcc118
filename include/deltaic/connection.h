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

class Session;

/// SQL and tables by name. A table is a name in the warehouse's catalog, such as `orders` or
/// `main.default.orders`, or a path, which has a slash. Any thread may call it.
class Connection {
 public:
  /// The warehouse is a folder, made at the first write: by default DELTAIC_WAREHOUSE, or else
  /// ./deltaic-warehouse.
  explicit Connection(std::string_view warehouse = {}, const Settings& settings = {},
                      Dialect dialect = Dialect::Spark);

  [[nodiscard]] std::string warehouse() const;
  [[nodiscard]] const Settings& settings() const;
  [[nodiscard]] bool has_table(std::string_view table) const;
  [[nodiscard]] Table table(std::string_view table, std::optional<int64_t> version = {}) const;

  /// As `write_table`. A new name makes a managed table.
  WriteResult write(std::string_view table, BatchStream data,
                    const WriteOptions& options = {}) const;

  /// Creates an empty table. The mode overwrite replaces one. With a location it is external, and
  /// adopts a table that is there if the schema agrees or is empty.
  Table create_table(std::string_view table, const Schema& schema, const WriteOptions& options = {},
                     const std::optional<std::string>& location = {}) const;

  /// Copies a version of a table. A shallow clone refers to the source's files instead. Of the
  /// options, the mode, the properties and the commit's count.
  Table clone(const Table& source, std::string_view table, bool shallow,
              const WriteOptions& options = {}) const;

  /// Checks a table, even one that does not open. `reads_data` also decodes every file and tests
  /// its statistics.
  [[nodiscard]] Verification verify(std::string_view table, bool reads_data = false) const;

  /// Makes a version of a table, or some rows, visible to SQL. It replaces an earlier one of that
  /// name.
  void register_table(std::string_view name, const Table& table);
  void register_rows(std::string_view name, BatchStream rows);

  /// Runs statements separated by semicolons, and gives the last one's result, which may outlive
  /// the connection. That of a statement such as CREATE has no columns.
  BatchStream sql(std::string_view statement, const Parameters& parameters = {}) const;

  /// Parses all the statements, then runs them in turn and passes on each result that has columns.
  void run_script(std::string_view script, const std::function<void(BatchStream)>& on_result) const;

 private:
  std::shared_ptr<Session> session_;
};

}  // namespace deltaic
