#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "deltaic/connection.h"

namespace deltaic {

using Cancellation = std::shared_ptr<std::atomic<bool>>;

/// What an ADBC statement is to do: run SQL, once for each row of parameters, or ingest rows.
class AdbcCommand {
 public:
  explicit AdbcCommand(Connection connection) : connection_(std::move(connection)) {}

  void set_sql(std::string sql);
  void set_option(const std::string& key, const std::string& value);
  void bind(BatchStream rows) { bound_ = std::move(rows); }

  /// Gives the result, and the number of affected rows or -1. Without `wants_rows`, the result has
  /// been read to its end.
  std::pair<BatchStream, int64_t> execute(bool wants_rows);

  /// For any thread. Stops the execution under way, and the reading of its result.
  void cancel();

 private:
  int64_t ingest();
  BatchStream run_sql(int64_t& affected);

  Connection connection_;
  std::string sql_;
  std::map<std::string, std::string> ingestion_;
  std::optional<BatchStream> bound_;
  std::mutex mutex_;
  Cancellation cancelled_ = std::make_shared<std::atomic<bool>>();
};

/// The SQL name for these parts, of which the first two may be empty.
std::string qualified_name(const std::string& catalog, const std::string& schema,
                           const std::string& table);

}  // namespace deltaic
