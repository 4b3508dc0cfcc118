#pragma once

#include <arrow/util/compression.h>

#include "base/scratch.h"
#include "format/page_header.h"

namespace arrow::io {
class RandomAccessFile;
}
namespace parquet {
class ColumnChunkMetaData;
}

namespace deltaic {

struct Page {
  PageHeader header;
  int64_t offset = 0;  ///< Of its body in the file.
};

/// Walks the pages of a column chunk, reading a body only when it is asked for.
class PageSource {
 public:
  PageSource(std::shared_ptr<arrow::io::RandomAccessFile> file,
             const parquet::ColumnChunkMetaData& chunk);

  /// Throws at the end of the chunk.
  Page next();

  /// Where the next page starts.
  [[nodiscard]] int64_t position() const { return position_; }

  /// The uncompressed body, followed by `kSlack`.
  BufferPtr load(const Page& page);

 private:
  void read_exactly(int64_t offset, int64_t size, uint8_t* out);

  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::unique_ptr<arrow::util::Codec> codec_;
  int64_t position_;
  int64_t end_;
};

}  // namespace deltaic
