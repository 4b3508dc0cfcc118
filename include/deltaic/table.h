#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "deltaic/actions.h"
#include "deltaic/batch_stream.h"
#include "deltaic/changes.h"
#include "deltaic/history.h"
#include "deltaic/schema.h"
#include "deltaic/settings.h"
#include "deltaic/upkeep.h"
#include "deltaic/write_options.h"

namespace deltaic {

class Snapshot;

/// A SQL condition. An empty one holds for every row.
struct Condition {
  std::string sql;
  Dialect dialect = Dialect::Spark;
};

struct ScanOptions {
  std::optional<std::vector<std::string>> columns;  ///< By default all.
  Condition where;
  std::optional<int64_t> limit;
  bool string_views =
      true;  ///< Otherwise strings have Arrow's classic layout, at the cost of a copy.
};

/// One version of a Delta table. It is immutable, cheap to copy and safe to share between threads.
class Table {
 public:
  /// `location` is a path or a URL. By default the latest version is opened.
  static Table open(std::string_view location, std::optional<int64_t> version = {},
                    const Settings& settings = {});

  /// Whether there is a Delta log at `location`, readable or not.
  static bool exists(std::string_view location, const Settings& settings = {});

  /// Another version of the same table, by default the latest.
  [[nodiscard]] Table at_version(std::optional<int64_t> version = {}) const;

  /// The table as it was at an ISO 8601 time, which is in UTC unless it has a zone. A time after
  /// the last commit is refused, since its answer could still change, unless `allow_later`.
  [[nodiscard]] Table at_time(std::string_view time, bool allow_later = false) const;

  [[nodiscard]] std::string location() const;

  /// What opens the table again, with the same settings. Unlike `location`, it may hold secrets.
  [[nodiscard]] std::string address() const;
  [[nodiscard]] int64_t version() const;
  [[nodiscard]] const Schema& schema() const;
  [[nodiscard]] const Metadata& metadata() const;
  [[nodiscard]] const Protocol& protocol() const;
  [[nodiscard]] const Settings& settings() const;

  /// Streams rows on all cores. The stream may outlive this object.
  [[nodiscard]] BatchStream scan(const ScanOptions& options = {}) const;

  /// The number of rows, from the log if it tells.
  [[nodiscard]] int64_t count() const;
  [[nodiscard]] TableDetail detail() const;

  /// Newest first.
  [[nodiscard]] std::vector<HistoryEntry> history(std::optional<int64_t> limit = {}) const;

  /// The paths of the data files that may hold rows satisfying `where`.
  [[nodiscard]] std::vector<std::string> file_paths(const Condition& where = {}) const;

  /// The distinct partitions of those files, by logical column name.
  [[nodiscard]] std::vector<NullableMap> partitions(const Condition& where = {}) const;

  /// A row for each of those files: path, size_bytes, modification_time, num_records, and the
  /// structs null_count, min, max and partition where they have fields.
  [[nodiscard]] BatchStream file_statistics(const Condition& where = {}) const;

  /// A row for each file with a deletion vector: filepath, and a selection_vector that is true for
  /// each live row.
  [[nodiscard]] BatchStream deletion_vectors() const;

  [[nodiscard]] std::optional<int64_t> transaction_version(const std::string& app_id) const;

  /// Writes as if no commit had followed this version: an overwrite conflicts with later ones.
  WriteResult write(BatchStream data,
                    const WriteOptions& options) const;  // NOLINT(*-use-nodiscard)

  // These three start from this version, and run again on a later one if they lose a race. Of the
  // options, the dialect, the files' and the commit's count, and for a merge the schema mode.
  ChangeResult delete_rows(const std::string& where, const WriteOptions& options = {}) const;
  ChangeResult update(const Assignments& assignments, const std::string& where,
                      const WriteOptions& options = {}) const;
  ChangeResult merge(BatchStream source, const Merge& merge,
                     const WriteOptions& options = {}) const;

  /// The change feed, whatever this version is: the table's columns, then _change_type,
  /// _commit_version and _commit_timestamp.
  [[nodiscard]] BatchStream changes(const FeedRange& range, const ScanOptions& options = {}) const;

  /// Whether the table has reached `version` within so many seconds.
  [[nodiscard]] bool wait_for(int64_t version, double seconds) const;

  /// Returns the new version. New constraints are checked against the rows.
  int64_t alter(const Alteration& alteration, const WriteOptions& options = {}) const;

  /// Compacts, Z-orders or clusters, towards the options' target file size.
  OptimizeResult optimize(const OptimizeOptions& request = {},
                          const WriteOptions& options = {}) const;

  /// Deletes the files that no retained version needs, whatever this one is, and returns their
  /// paths.
  std::vector<std::string> vacuum(const VacuumOptions& request = {},
                                  const WriteOptions& options = {}) const;

  /// Makes an earlier version the next one after this.
  RestoreResult restore(const Table& earlier, bool skip_missing_files = false,
                        const WriteOptions& options = {}) const;

  /// Removes from the table the files that are gone from storage, and returns their paths.
  std::vector<std::string> repair(bool dry_run = false, const WriteOptions& options = {}) const;

  /// Lists the data files in `_symlink_format_manifest`, for engines that read only Parquet.
  void generate_manifest() const;

  /// Commits files that are already in place. An overwrite's condition is on partition columns.
  WriteResult commit_files(const FileChange& change, const WriteOptions& options) const;

  void create_checkpoint() const;

  /// Writes one log file with the net effect of the commits from `first` to `last`.
  void compact_log(int64_t first, int64_t last) const;

  /// Deletes log entries that are older than the table's log retention and no longer needed.
  void clean_up_log() const;

 private:
  friend struct TableAccess;
  explicit Table(std::shared_ptr<const Snapshot> snapshot) : snapshot_(std::move(snapshot)) {}

  std::shared_ptr<const Snapshot> snapshot_;
};

/// Writes rows to the table at `location` in one commit, creating it if need be. After any failure
/// but `CommitUnknown` the table is unchanged.
WriteResult write_table(std::string_view location, BatchStream data,
                        const WriteOptions& options = {}, const Settings& settings = {});

/// As `Table::commit_files`, creating the table if need be.
WriteResult commit_files(std::string_view location, const FileChange& change,
                         const WriteOptions& options, const Settings& settings = {});

/// Adopts a folder of Parquet files in place. No data is rewritten.
WriteResult convert_to_delta(std::string_view location, const ConvertOptions& options = {},
                             const Settings& settings = {});

}  // namespace deltaic
