#pragma once

#include <memory>
#include <optional>
#include <string>

#include "deltaic/batch_stream.h"
#include "deltaic/write_options.h"
#include "engine/syntax.h"
#include "log/snapshot.h"

namespace deltaic {

class FileSet;
class RowRules;

/// What a statement says about a write, beyond the options.
struct WriteIntent {
  std::string operation = "WRITE";
  std::optional<Schema> schema;      ///< Of a new or replaced table. By default the data's.
  std::optional<Protocol> protocol;  ///< The least that a new table gets.
  std::optional<Expr> condition;     ///< The parsed `replace_where`.
  std::vector<std::vector<std::string>> cluster_by;  ///< Of a new or replaced table.
  bool replaces_table = false;  ///< An overwrite that also defines the table anew.
  bool fills_missing = false;   ///< Columns that the data lacks are null.
  bool reads_table = false;     ///< The data was computed from the base version.
};

/// Creates, appends to or overwrites a table in one commit. `base` is null if there is no table.
WriteResult write(const std::shared_ptr<Store>& store, const SnapshotPtr& base, BatchStream data,
                  const WriteOptions& options, const Settings& settings,
                  const WriteIntent& intent = {});

/// The definition of a table that `options` create, in place of `base` unless that is null.
TableDefinition define_new_table(const SnapshotPtr& base, const Schema& schema,
                                 const WriteOptions& options, const Protocol& least = {});

// The steps of a write, for one that is spread over processes.

/// Throws if they contradict each other.
void check_options(const WriteOptions& options);

/// The definition that the table needs for this write, unless it has it already.
std::optional<TableDefinition> new_definition(const SnapshotPtr& base, const Schema& incoming,
                                              const WriteOptions& options,
                                              const WriteIntent& intent = {});

/// Gives the rows the table's columns and types, applies its rules, and writes them.
void write_conformed(BatchStream& data, RowRules& rules, FileSet& files, bool truncate_timestamps,
                     const Settings& settings);

/// A stream of no rows.
BatchStream no_rows(const Schema& schema = {});

}  // namespace deltaic
