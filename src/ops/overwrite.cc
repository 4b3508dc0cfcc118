#include "ops/overwrite.h"

#include <arrow/record_batch.h>

#include <set>

#include "base/fail.h"
#include "data/table_source.h"
#include "data/table_writer.h"
#include "engine/filtered_scan.h"
#include "engine/lowering.h"
#include "protocol/properties.h"

namespace deltaic {
namespace {

Expr is_not_true(const Expr& condition) {
  return Expr::call("not", {Expr::call("is true", {condition})});
}

bool has_rows(BatchStream rows) {
  while (const Batch batch = rows.next()) {
    if (batch->num_rows() > 0) return true;
  }
  return false;
}

}  // namespace

void overwrite_everything(const SnapshotPtr& base, Transaction& transaction) {
  transaction.read_rows({});
  if (base) base->for_each_file(false, [&](AddFile&& file) { transaction.remove(file); });
}

void overwrite_partitions(const SnapshotPtr& base, const std::vector<AddFile>& written,
                          Transaction& transaction) {
  const TableDefinition& table = transaction.definition();
  std::set<NullableMap> replaced;
  std::vector<Predicate> partitions;
  for (const AddFile& file : written) {
    if (!replaced.insert(table.partition_of(file)).second) continue;
    std::vector<Predicate> tests;
    for (const size_t column : table.partition_columns) {
      const auto value = table.partition_value(file, column);
      tests.push_back(value ? Predicate::comparison({column}, Comparison::Equal, *value)
                            : Predicate::is_null({column}));
    }
    partitions.push_back(Predicate::all_of(std::move(tests)));
  }
  transaction.read_rows(Predicate::any_of(std::move(partitions)));
  if (!base) return;
  base->for_each_file(false, [&](AddFile&& file) {
    if (replaced.contains(table.partition_of(file))) transaction.remove(file);
  });
}

void overwrite_where(const SnapshotPtr& base, const Expr& condition, Dialect dialect,
                     FileSet& files, Transaction& transaction) {
  // The new definition, so that columns added by this write read as null in the old files.
  const TableDefinition& table = transaction.definition();
  const Predicate predicate = lower(condition, table.schema);
  transaction.read_rows(predicate);
  if (!base) return;
  const auto scan = [&](std::vector<AddFile> some, std::vector<size_t> columns, const Expr& where) {
    return filtered_scan(std::make_shared<TableSource>(base->store(), table, std::move(some)),
                         {.columns = std::move(columns)}, where, dialect, base->settings());
  };
  const Expr survives = is_not_true(condition);
  std::vector<AddFile> mixed;
  TableSource(base, table)
      .for_each_candidate(predicate, false, [&](AddFile&& file, bool all_rows_match) {
        transaction.read_file(file);
        if (!all_rows_match && !has_rows(scan({file}, {}, condition))) return;
        transaction.remove(file);
        if (!all_rows_match && has_rows(scan({file}, {}, survives)))
          mixed.push_back(std::move(file));
      });
  if (mixed.empty()) return;
  if (property_flag(table.properties(), property::kChangeDataFeed)) {
    fail(ErrorCode::Unsupported,
         "Deltaic cannot replace part of a file in a table with the feature 'changeDataFeed'");
  }
  BatchStream kept = scan(std::move(mixed), all_columns(table.schema), survives);
  write_files([&] { return kept.next(); }, files, base->settings());
}

void require_all_match(const std::shared_ptr<Store>& store, const FileSet& written,
                       const Expr& condition, const WriteOptions& options,
                       const Settings& settings) {
  const auto source = std::make_shared<TableSource>(store, written.table(), written.files());
  if (has_rows(filtered_scan(source, {}, is_not_true(condition), options.dialect, settings))) {
    fail(ErrorCode::ConstraintViolated,
         "The data has rows outside the part being replaced, where {}",
         options.replace_where.value_or(""));
  }
}

}  // namespace deltaic
