#pragma once

// The per-file statistics of the log.

#include <memory>

#include "base/arrow.h"
#include "protocol/definition.h"
#include "protocol/predicate.h"

namespace deltaic {

struct ColumnStatistics {
  std::optional<Value> min;
  std::optional<Value> max;
  std::optional<int64_t> null_count;

  /// Widens the bounds to cover another part of the same column, and adds its nulls.
  void merge(const ColumnStatistics& other);
};

struct FileStatistics {
  std::optional<int64_t> rows;  ///< Deleted ones included.
  std::vector<ColumnStatistics> columns;
};

/// The columns that the table keeps statistics for. Only structs are descended into.
std::vector<ColumnPath> indexed_columns(const TableDefinition& table);

/// Whether the log has a minimum and a maximum for the type.
constexpr bool has_log_bounds(TypeId id) {
  return is_scalar(id) && id != TypeId::Binary && id != TypeId::Boolean;
}

/// The longest prefix that is short enough to be a bound, and a bound above all that start so.
std::string truncated_min(std::string_view text, size_t max_bytes);
std::optional<std::string> truncated_max(std::string_view text, size_t max_bytes);

/// The JSON for a file, given exact statistics for each of `columns`, which are in schema order.
std::string statistics_to_json(const Schema& physical, std::span<const ColumnPath> columns,
                               const FileStatistics& statistics);

/// Extracts the statistics of some columns, file after file. What is unusable is left unknown.
class StatisticsReader {
 public:
  StatisticsReader(const Schema& physical, std::span<const ColumnPath> columns);
  ~StatisticsReader();
  StatisticsReader(const StatisticsReader&) = delete;
  StatisticsReader& operator=(const StatisticsReader&) = delete;

  /// The result is valid until the next call.
  const FileStatistics& read(const AddFile& file);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Deleted rows included.
std::optional<int64_t> logged_row_count(const AddFile& file);

}  // namespace deltaic
