#pragma once

#include "data/source.h"
#include "format/narrow_footer.h"
#include "protocol/definition.h"
#include "protocol/deletion_vector.h"
#include "storage/store.h"

namespace deltaic {

/// What the tasks of one scan share.
struct ScanContext {
  ScanContext(std::shared_ptr<Store> table_store, std::shared_ptr<const TableDefinition> definition,
              ScanRequest scan_request, bool truncates);

  std::shared_ptr<Store> store;
  std::shared_ptr<const TableDefinition> table;
  ScanRequest request;
  std::shared_ptr<arrow::Schema> output;
  ColumnChoice needed_columns;
  bool truncate_timestamps;
};

/// One of `part_count` runs of a file's row groups, of roughly equal size.
struct ScanTask {
  AddFile file;
  int64_t part = 0;
  int64_t part_count = 1;
  int64_t file_number = 0;
  std::shared_ptr<const DeletedRows> only;  ///< If set, the rows to read in place of the live ones.
  bool all_rows_match = false;  ///< The log shows that the filter need not be evaluated.
};

std::unique_ptr<DeletedRows> load_deleted_rows(const Store& store, const DeletionVector& vector);

/// The task's live rows that pass the filter, with the table's types. Some batches may be empty.
/// A remote file starts to be fetched at once.
BatchIterator scan_file(std::shared_ptr<const ScanContext> context, ScanTask task);

}  // namespace deltaic
