#pragma once

#include <functional>

#include "base/thread_pool.h"
#include "format/chunk_encoder.h"

namespace parquet {
class FileMetaDataBuilder;
class PageIndexBuilder;
}  // namespace parquet

namespace deltaic {

struct EncodedRowGroup {
  int64_t rows = 0;
  std::vector<EncodedChunk> chunks;  ///< One for each leaf.
};

/// Encodes the leaves in parallel.
EncodedRowGroup encode_row_group(const FileLayout& layout, std::span<const RowSlice> slices,
                                 ThreadPool& pool);

/// Strings row groups together, and ends them with a page index and a footer.
class ParquetWriter {
 public:
  using Output = std::function<void(std::span<const BufferPtr>)>;

  /// The layout must outlive the writer.
  ParquetWriter(const FileLayout& layout, Output output);
  ~ParquetWriter();
  ParquetWriter(const ParquetWriter&) = delete;
  ParquetWriter& operator=(const ParquetWriter&) = delete;

  void append(const EncodedRowGroup& group);
  void finish();

  [[nodiscard]] int64_t bytes_written() const { return position_; }

  /// The exact statistics of each leaf.
  [[nodiscard]] const FileStatistics& statistics() const { return statistics_; }

 private:
  void put(BufferPtr part);
  void flush();

  const FileLayout& layout_;
  Output output_;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
  std::unique_ptr<parquet::PageIndexBuilder> page_index_;
  std::vector<BufferPtr> pending_;
  int64_t position_ = 0;
  FileStatistics statistics_;
};

}  // namespace deltaic
