#pragma once

#include <memory>
#include <vector>

#include "ops/change_writer.h"

namespace deltaic {

/// The changes of one request, from finding them to the files that hold them.
class RowChange {
 public:
  /// `joins_inserts` says that the transaction also adds rows, which the change feed must then
  /// hold. The arguments must outlive this object.
  RowChange(const SnapshotPtr& base, Transaction& transaction, const ChangeRequest& request,
            const WriteOptions& options, bool joins_inserts = false);

  [[nodiscard]] bool writes_feed() const { return writes_feed_; }
  ChangeWriter& writer() { return *writer_; }

  /// Finishes the files, and records them in the transaction.
  ChangeResult finish();

 private:
  [[nodiscard]] BatchStream find_changes(const SnapshotPtr& base, const Predicate& filter) const;

  const ChangeRequest& request_;
  const TableDefinition table_;
  const ChangePlan plan_;
  std::vector<AddFile> candidates_;
  bool writes_feed_ = false;
  std::unique_ptr<ChangeWriter> writer_;
  ChangeResult result_;
};

/// Runs a request in one commit. It throws `LostRace` where running it again can succeed.
ChangeResult change_rows(const SnapshotPtr& base, ChangeRequest request,
                         const WriteOptions& options);

}  // namespace deltaic
