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

  /// One slice for each partition, all with the same owner. The batch has all the table's columns,
  /// with their types. Any thread may call this.
  [[nodiscard]] std::vector<RowSlice> split(const Batch& batch) const;

  /// The partition of such a slice. Partitions are numbered as they first appear.
  size_t partition_of(const RowSlice& slice);

  /// The values of a partition, as the log spells them.
  [[nodiscard]] const NullableMap& values(size_t partition) const { return values_[partition]; }

 private:
  const TableDefinition& table_;
  std::map<NullableMap, size_t> numbers_;
  std::vector<NullableMap> values_;
};

}  // namespace deltaic
