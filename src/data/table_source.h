#pragma once

#include "data/source.h"
#include "log/snapshot.h"

namespace deltaic {

/// Parquet files that are read as one table. This is the one scanner: it alone knows skipping,
/// deletion vectors, column mapping, partition values and widened types.
class TableSource final : public Source {
 public:
  explicit TableSource(const SnapshotPtr& snapshot);

  /// A snapshot's files, read with the columns of a later definition.
  TableSource(const SnapshotPtr& snapshot, const TableDefinition& table);

  /// Some files of a table, or files that `table` merely describes.
  TableSource(std::shared_ptr<Store> store, const TableDefinition& table,
              std::vector<AddFile> files, bool truncate_timestamps = true);

  [[nodiscard]] const Schema& schema() const override { return table_->schema; }
  [[nodiscard]] bool can_filter(size_t column) const override;
  [[nodiscard]] Layout cheapest_layout() const override { return Layout::Views; }
  [[nodiscard]] int64_t estimated_rows() const override;
  [[nodiscard]] std::string explain(const Predicate& filter) const override;
  [[nodiscard]] ScanTasks scan(const ScanRequest& request) const override;

  /// Visits the files that may have rows satisfying `filter`, and tells whether all their rows do.
  /// Returns the number of the others.
  int64_t for_each_candidate(
      const Predicate& filter, bool with_statistics,
      const std::function<void(AddFile&&, bool all_rows_match)>& visit) const;

  /// Lets every scan skip rows that fail `hint`.
  void skip_unless(Predicate hint) { hint_ = std::move(hint); }

 private:
  Predicate hint_;
  std::shared_ptr<Store> store_;
  std::shared_ptr<const TableDefinition> table_;
  std::function<void(bool with_statistics, const std::function<void(AddFile&&)>&)> for_each_file_;
  bool truncate_timestamps_ = true;
};

}  // namespace deltaic
