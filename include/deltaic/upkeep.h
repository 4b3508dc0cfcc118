#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "deltaic/actions.h"
#include "deltaic/schema.h"

// Changing a table's definition, and keeping it healthy.

namespace deltaic {

/// Its parts are applied in one commit. A column is a name, dotted for a field.
struct Alteration {
  std::optional<std::string> name;
  std::optional<std::string> description;
  Schema new_columns;
  Properties properties;
  std::vector<std::string> unset_properties;
  Properties constraints;  ///< By name, the SQL of new CHECK constraints.
  std::vector<std::string> dropped_constraints;
  std::vector<std::string> nullable_columns;
  std::map<std::string, Properties> column_metadata;
};

struct OptimizeOptions {
  std::string where;                 ///< A condition on partition columns.
  std::vector<std::string> z_order;  ///< By default the clustering columns, or else no order.
  bool full = false;                 ///< Also sorts files that are already well placed.
  bool purge = false;                ///< Instead rewrites just the files with deletion vectors.
};

struct OptimizeResult {
  int64_t version = 0;
  int64_t files_considered = 0;
  int64_t partitions = 0;
  std::vector<int64_t> removed_sizes;
  std::vector<int64_t> added_sizes;
};

struct VacuumOptions {
  std::optional<double> retention_hours;  ///< By default the table's.
  bool allow_shorter = false;  ///< Than the table's, which can break readers and writers.
  bool dry_run = false;
  bool lite = false;  ///< Deletes only files that the log has removed, and no strays.
  std::vector<int64_t> kept_versions;
};

struct RestoreResult {
  int64_t version = 0;
  int64_t files_removed = 0;
  int64_t files_restored = 0;
};

struct Verification {
  std::vector<std::string> problems;  ///< None if the table is sound.
  /// The first and last of each run of versions whose log and files are all there.
  std::vector<std::pair<int64_t, int64_t>> readable_versions;
  int64_t files_checked = 0;
};

/// Data files that another writer has made, and files to remove, for one commit.
struct FileChange {
  Schema schema;  ///< Of the added files. It may be empty if the table exists.
  std::vector<AddFile> added;
  std::vector<std::pair<std::string, bool>> removed;  ///< Paths, each with its `data_change`.
};

}  // namespace deltaic
