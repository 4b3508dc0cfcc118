#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/thread_pool.h"
#include "data/file_column.h"
#include "data/file_set.h"
#include "ops/change_plan.h"
#include "ops/row_rules.h"
#include "protocol/deletion_vector.h"

namespace deltaic {

/// What the editors of one operation share.
struct EditContext {
  const Store& store;
  const TableDefinition& table;  ///< With the columns of row tracking, as `files` has it.
  size_t own_columns;            ///< The number without them.
  const std::vector<ChangePlan::Step>& steps;
  RowRules& rules;
  FileSet& files;
  ThreadPool& pool;
  bool uses_vectors;
  bool writes_feed;
};

/// The values that a clause stores for some `rows` of the plan's query: an array for each column of
/// the table that it assigns. `old` gives a column's present values, to change a field of.
arrow::ArrayVector assigned_columns(const ChangePlan::Step& step, const Schema& table,
                                    const arrow::RecordBatch& changes,
                                    std::span<const uint32_t> rows,
                                    const std::function<ArrayPtr(size_t)>& old);

/// Applies the changes of one file, a row group at a time. With deletion vectors it marks the rows.
/// Otherwise it writes the file again, and copies as bytes the column chunks that stay the same.
class FileEditor {
 public:
  FileEditor(const EditContext& context, AddFile file);
  ~FileEditor();
  FileEditor(const FileEditor&) = delete;
  FileEditor& operator=(const FileEditor&) = delete;

  /// Rows of the plan's query, after those added before.
  void add(Batch changes) { pending_.push_back(std::move(changes)); }

  /// Handles the row groups that can get no more changes, which is all of them if `is_complete`.
  void advance(bool is_complete);

  [[nodiscard]] const AddFile& action() const { return action_; }

  // What it has produced, for the caller to take.
  std::vector<Batch> new_rows;
  std::vector<std::pair<std::string_view, Batch>> feed;
  std::unique_ptr<DeletedRows> deleted;
  int64_t file_rows = 0;
  ChangeResult counts;

 private:
  /// New values for some rows of a row group. A null column stays as it is.
  struct Patch {
    std::vector<uint32_t> rows;
    arrow::ArrayVector columns;
  };

  void open();
  void edit_row_group(const arrow::RecordBatch& changes, int64_t row_count);
  bool update(const ChangePlan::Step& step, const arrow::RecordBatch& changes,
              std::span<const uint32_t> change_rows, int64_t row_count, Patch& patch);
  [[nodiscard]] ArrayPtr fetch(size_t column, const RowSelection& rows) const;
  [[nodiscard]] arrow::ArrayVector fetch_all(const RowSelection& rows,
                                             const arrow::ArrayVector& known) const;
  void rewrite(int64_t row_count, std::span<const uint32_t> gone,
               const std::vector<Patch>& patches);

  const EditContext& context_;
  AddFile action_;
  std::vector<Batch> pending_;
  Pending<void> opening_;  ///< Of a remote file, which starts early.
  std::unique_ptr<DataFile> file_;
  std::unique_ptr<FileSet::Output> output_;
  int row_group_ = 0;
  int64_t first_row_ = 0;
};

}  // namespace deltaic
