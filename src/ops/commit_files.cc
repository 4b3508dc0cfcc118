#include "ops/commit_files.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/fail.h"
#include "base/text.h"
#include "data/table_source.h"
#include "log/transaction.h"
#include "ops/row_rules.h"
#include "ops/target_filter.h"
#include "ops/write.h"
#include "protocol/paths.h"
#include "protocol/schema_change.h"

namespace deltaic {
namespace {

/// The files did not pass the table's rules on their way in, so they are read back if it has any.
void check_rows(const std::shared_ptr<Store>& store, const TableDefinition& table,
                const std::vector<AddFile>& files, const Settings& settings) {
  RowRules rules(table, settings);
  if (!rules.checks_rows()) return;
  BatchStream rows = stream_source(TableSource(store, table, files),
                                   {.columns = all_columns(table.schema)}, settings);
  while (const Batch batch = rows.next()) rules.apply(batch->columns(), batch->num_rows());
}

}  // namespace

WriteResult commit_files(const std::shared_ptr<Store>& store, const SnapshotPtr& base,
                         const FileChange& change, const WriteOptions& options,
                         const Settings& settings) {
  if (base && options.mode == SaveMode::Ignore) return {.version = base->version()};
  if (base && options.mode == SaveMode::Error)
    fail(ErrorCode::TableExists, "A table already exists at {}", store->locate());
  Transaction transaction(store, base, settings, options.commit);
  if (transaction.is_replay()) return {.version = base->version()};
  const bool overwrites = options.mode == SaveMode::Overwrite;
  if (!base) {
    transaction.set_definition(define_new_table(base, change.schema, options));
  } else if (const TableDefinition& table = base->definition();
             !change.schema.empty() &&
             to_string(struct_type(change.schema)) != to_string(struct_type(table.schema))) {
    if (!overwrites || options.replace_where)
      fail(ErrorCode::SchemaMismatch, "The files' columns are not the table's, {}",
           to_string(struct_type(table.schema)));
    transaction.set_definition(define_table(table.protocol, table.metadata, change.schema));
  }
  const TableDefinition& table = transaction.definition();
  if (options.partition_by &&
      !std::ranges::equal(*options.partition_by, table.metadata.partition_columns,
                          equals_ignoring_case))
    fail(ErrorCode::InvalidArgument, "The table is partitioned by [{}]",
         join(table.metadata.partition_columns));
  check_rows(store, table, change.added, settings);

  std::set<std::string> added;
  for (const AddFile& file : change.added) {
    std::ignore = table.partition_of(file);
    if (!added.insert(decode_path(file.path)).second || !store->stat(decode_path(file.path)))
      fail(ErrorCode::InvalidArgument, "The file {} is given twice, or does not exist", file.path);
    transaction.add(file);
  }
  transaction.may_repeat_files();
  std::map<std::string, bool> removed;
  for (const auto& [path, data_change] : change.removed) {
    if (added.contains(decode_path(path)))
      fail(ErrorCode::InvalidArgument, "{} is both added and removed", path);
    removed[decode_path(path)] = data_change;
  }
  const Predicate replaced = overwrites && options.replace_where
                                 ? partition_filter(table, *options.replace_where, options.dialect)
                                 : Predicate();
  if (options.mode != SaveMode::Append) transaction.read_rows(replaced);
  if (base && (overwrites || !removed.empty())) {
    TableSource(base).for_each_candidate(replaced, false, [&](AddFile&& file, bool) {
      const auto named = removed.extract(decode_path(file.path));
      const bool stays = added.contains(decode_path(file.path)) && !file.deletion_vector;
      if ((named || overwrites) && !stays) transaction.remove(file, !named || named.mapped());
    });
  }
  if (!removed.empty())
    fail(ErrorCode::InvalidArgument, "The table has no file {}", removed.begin()->first);
  const CommitOutcome outcome = transaction.commit({base ? "WRITE" : "CREATE TABLE",
                                                    {{"mode", overwrites ? "Overwrite" : "Append"}},
                                                    {{"numFiles", std::ssize(added)}}});
  return {outcome.version, outcome.committed, 0, std::ssize(added), transaction.removed_count()};
}

}  // namespace deltaic
