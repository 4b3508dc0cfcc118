#pragma once

#include "data/file_set.h"
#include "deltaic/settings.h"

namespace deltaic {

/// Writes rows into new files of `files`, within the memory limit however many rows and partitions
/// there are. Each batch has all the table's columns, with their types. Not for a pool's worker.
class TableWriter {
 public:
  TableWriter(FileSet& files, const Settings& settings);
  ~TableWriter();
  TableWriter(const TableWriter&) = delete;
  TableWriter& operator=(const TableWriter&) = delete;

  void add(const Batch& batch);
  void finish();

 private:
  class Pass;

  FileSet& files_;
  Settings settings_;
  std::unique_ptr<Pass> pass_;
};

/// The same for all of some batches.
void write_files(const BatchIterator& batches, FileSet& files, const Settings& settings);

}  // namespace deltaic
