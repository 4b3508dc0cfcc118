#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "connect/json_rows.h"
#include "data/table_writer.h"
#include "log/transaction.h"
#include "ops/row_rules.h"

namespace deltaic {

using Offsets = std::map<int32_t, int64_t>;  ///< For each partition, the last one written.

/// Streams JSON rows into files, which one commit then adds to a table along with their offsets.
/// It works from one version, so the commit fails if anyone has since stored offsets of its own
/// for the same partitions.
class OffsetWriter {
 public:
  /// Throws if the application id has been used for another topic.
  OffsetWriter(SnapshotPtr base, std::string app_id, const std::string& topic,
               bool truncates_timestamps);

  [[nodiscard]] const Offsets& stored() const { return stored_; }

  /// The struct of the columns that messages fill.
  [[nodiscard]] const DataType& row() const { return row_; }

  /// Adds all of the rows or none. `json_of` gives each.
  void add(size_t count, const std::function<std::string_view(size_t)>& json_of);

  /// Roughly, as the files will hold them.
  [[nodiscard]] int64_t bytes() const { return bytes_; }

  /// Returns the version, or nothing if another writer came first with any of these partitions or
  /// has changed the table.
  std::optional<int64_t> commit(const Offsets& offsets);

 private:
  SnapshotPtr base_;
  std::string app_id_;
  std::string topic_mark_;  ///< Empty if the table has it.
  JsonStyle style_;
  Offsets stored_;
  DataType row_;
  RowRules rules_;
  FileSet files_;
  TableWriter writer_;
  int64_t bytes_ = 0;
};

}  // namespace deltaic
