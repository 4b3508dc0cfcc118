#pragma once

#include <map>

#include "format/shredder.h"
#include "protocol/definition.h"

namespace deltaic {

/// Splits batches by their partition values, without copying rows.
class Partitioner {
 public:
  /// The table must outlive the partitioner.
  explicit Partitioner(const TableDefinition& table);

  struct Group {
    size_t partition;  ///< Partitions are numbered as they first appear.
    RowSlice rows;
  };

  /// The batch has all the table's columns, with their types.
  std::vector<Group> split(const Batch& batch);

  /// The values of a partition, as the log spells them.
  [[nodiscard]] const NullableMap& values(size_t partition) const { return values_[partition]; }

 private:
  size_t partition_of(const arrow::RecordBatch& batch, int64_t row);

  const TableDefinition& table_;
  std::map<NullableMap, size_t> numbers_;
  std::vector<NullableMap> values_;
};

}  // namespace deltaic
