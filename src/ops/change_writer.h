#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "data/table_writer.h"
#include "ops/file_editor.h"

namespace deltaic {

/// Turns the rows of a change plan's query into files and actions, in bounded memory.
class ChangeWriter {
 public:
  /// `candidates` are the files that positions refer to. The arguments must outlive the writer.
  ChangeWriter(const std::shared_ptr<Store>& store, Transaction& transaction,
               const ChangePlan& plan, const std::vector<AddFile>& candidates,
               const WriteOptions& options, const Settings& settings, bool writes_feed);

  /// `allows_repeats` lets several rows name one position, where they all delete it.
  void consume(BatchStream changes, bool allows_repeats);

  /// Puts rows of the table into the change feed.
  void add_to_feed(std::string_view kind, const arrow::RecordBatch& rows);

  /// Finishes the files, and records them in the transaction.
  ChangeResult finish();

  /// For `Transaction::commit`.
  void keep_files(bool needed);

 private:
  void insert_changes(const arrow::RecordBatch& changes);
  void route(const Batch& changes);
  void run_editors(bool is_last);
  void collect(FileEditor& editor);
  void retire(FileEditor& editor, const std::string& vector_file, std::string& vectors);
  void insert(const Batch& rows);

  Transaction& transaction_;
  const std::vector<AddFile>& candidates_;
  const Settings settings_;
  const TableDefinition table_;
  const TableDefinition stored_table_;
  std::unique_ptr<TableDefinition> feed_table_;
  RowRules rules_;
  FileSet files_;
  std::unique_ptr<FileSet> feed_files_;
  TableWriter writer_;
  std::unique_ptr<TableWriter> feed_writer_;
  const EditContext context_;

  std::deque<FileEditor> editors_;
  int64_t last_position_ = -1;
  int64_t buffered_bytes_ = 0;
  ChangeResult result_;
};

/// Whether changes mark rows instead of rewriting files.
bool uses_deletion_vectors(const TableDefinition& table);

}  // namespace deltaic
