#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "sql/session.h"

// Making and writing a table that has a name or a path.

namespace deltaic {

/// Makes or changes the table in a store, whose latest version is null if there is none.
using TableMaker = std::function<WriteResult(const std::shared_ptr<Store>&, const SnapshotPtr&)>;

/// Calls `make` for the table's place, as `mode` allows. A new name is published only once its
/// table is whole. `location` makes it external.
WriteResult make_table(Execution& run, const Name& name, const std::optional<std::string>& location,
                       SaveMode mode, const TableMaker& make);

/// Creates a table without rows. With a location that holds a table, the name adopts that one,
/// and then `schema` may be empty.
WriteResult create_table(Execution& run, const Name& name,
                         const std::optional<std::string>& location, const Schema& schema,
                         const WriteOptions& options, WriteIntent intent = {});

}  // namespace deltaic
