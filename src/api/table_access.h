#pragma once

#include "deltaic/table.h"
#include "log/snapshot.h"

namespace deltaic {

/// Lets the other interfaces pass between a `Table` and its snapshot.
struct TableAccess {
  static Table wrap(SnapshotPtr snapshot) { return Table(std::move(snapshot)); }
  static const SnapshotPtr& snapshot(const Table& table) { return table.snapshot_; }
};

}  // namespace deltaic
