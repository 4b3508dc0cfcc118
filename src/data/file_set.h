#pragma once

#include <atomic>

#include "base/pending.h"
#include "format/file_writer.h"
#include "protocol/definition.h"
#include "storage/store.h"

namespace deltaic {

/// The new data files of one operation. They are deleted with the object unless it is told to keep
/// them.
class FileSet {
 public:
  /// The table must outlive the set.
  FileSet(std::shared_ptr<Store> store, const TableDefinition& table, const WriteOptions& options,
          std::string folder = {});
  ~FileSet();
  FileSet(const FileSet&) = delete;
  FileSet& operator=(const FileSet&) = delete;

  /// The files of one partition, one after another. For one thread at a time.
  class Output {
   public:
    Output(FileSet& files, NullableMap partition)
        : files_(files), partition_(std::move(partition)), turn_(files.outputs_++) {}

    /// Ends the file when it has reached the target size.
    void append(const EncodedRowGroup& group);
    void end_file();

   private:
    FileSet& files_;
    NullableMap partition_;
    int64_t turn_;
    std::string path_;
    std::unique_ptr<FileSink> sink_;
    std::unique_ptr<ParquetWriter> writer_;
  };

  [[nodiscard]] const TableDefinition& table() const { return table_; }
  [[nodiscard]] const FileLayout& layout();
  [[nodiscard]] int64_t target_file_size() const { return target_file_size_; }

  /// The finished files, by the order in which their outputs were made.
  /// Waits for their uploads, and throws if one failed.
  [[nodiscard]] std::vector<AddFile> files() const;
  [[nodiscard]] int64_t rows() const { return rows_; }

  /// Writes a file that is no data file, but shares their fate.
  void put(const std::string& path, std::string content);
  std::unique_ptr<FileSink> create(const std::string& path);

  void keep(bool needed) { keep_ = needed; }

 private:
  [[nodiscard]] std::string new_path(const NullableMap& partition, int64_t number) const;
  [[nodiscard]] std::string statistics_json(const FileStatistics& leaves) const;

  /// A remote file is finished in the background, while the next is encoded.
  FileInfo finish(std::unique_ptr<FileSink> sink, int64_t size);

  std::shared_ptr<Store> store_;
  const TableDefinition& table_;
  ParquetOptions options_;
  int64_t target_file_size_;
  std::string folder_;
  std::vector<std::string> others_;
  size_t random_prefix_length_ = 0;
  std::vector<ColumnPath> indexed_;
  std::unique_ptr<FileLayout> layout_;
  std::mutex mutex_;
  std::vector<std::pair<Pending<void>, int64_t>> uploads_;  ///< Each with the memory that it holds.
  size_t awaited_uploads_ = 0;
  int64_t uploading_bytes_ = 0;
  std::multimap<int64_t, AddFile> finished_;  ///< By the turn of their output.
  std::atomic<int64_t> outputs_ = 0;
  std::atomic<int64_t> started_ = 0;
  int64_t rows_ = 0;
  bool keep_ = false;
};

}  // namespace deltaic
