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

void require_all_match(const std::shared_ptr<Store>& store, const FileSet& written,
                       const Expr& condition, const WriteOptions& options,
                       const Settings& settings) {
  const auto source = std::make_shared<TableSource>(store, written.table(), written.files());
  if (has_rows(rows_that_fail(source, condition, options.dialect, settings))) {
    fail(ErrorCode::ConstraintViolated,
         "The data has rows outside the part being replaced, where {}",
         options.replace_where.value_or(""));
  }
}

}  // namespace deltaic
