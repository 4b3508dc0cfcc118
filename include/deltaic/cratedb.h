#pragma once

#include <functional>
#include <string>
#include <vector>

#include "deltaic/connection.h"

// Copying between Delta tables and CrateDB. docs/cratedb.md has the URLs and their options.

namespace deltaic {

struct CrateTransfer {
  std::string delta;    ///< A table's name, path or URL, perhaps with `+deltalake` in its scheme.
  std::string cluster;  ///< By default CRATEDB_CLUSTER_URL.
  std::string schema;   ///< These two, if given, replace those of the cluster's URL.
  std::string table;

  // These apply to a load.
  std::vector<std::string> columns;  ///< By default all.
  std::string where;
  std::vector<std::string> key;  ///< Becomes the primary key of a new table.
  bool incremental = false;      ///< Applies, by key, what has changed since the last such load.
  bool truncate_timestamps = false;  ///< To milliseconds.
  bool rename_columns = false;       ///< Those whose names CrateDB refuses.

  /// Passes the rows on, and may show progress.
  std::function<BatchStream(BatchStream)> watch = [](BatchStream rows) { return rows; };
};

struct CrateLoad {
  int64_t version = 0;  ///< Of the Delta table.
  int64_t rows_written = 0;
  int64_t rows_deleted = 0;
};

/// A new or replaced table appears whole or not at all. A rejected row is an error.
CrateLoad load_into_cratedb(const Connection& connection, const CrateTransfer& transfer);

/// Writes one snapshot of the CrateDB table in one commit.
WriteResult save_from_cratedb(const Connection& connection, const CrateTransfer& transfer);

/// Runs one statement of CrateDB's SQL.
BatchStream query_cratedb(const std::string& cluster, const std::string& statement);

/// The rows of a table, named as in CrateDB's SQL.
BatchStream read_cratedb(const std::string& cluster, const std::string& table);

}  // namespace deltaic
