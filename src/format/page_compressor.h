#pragma once

#include <arrow/util/compression.h>

#include "base/scratch.h"
#include "format/file_layout.h"
#include "format/page_header.h"

namespace deltaic {

/// Turns the bodies of one chunk's pages into their stored form.
class PageCompressor {
 public:
  explicit PageCompressor(const FileLayout& layout);

  /// The header, with its sizes filled in, and the compressed body.
  BufferPtr seal(PageHeader& header, std::span<const uint8_t> body);

 private:
  std::span<const uint8_t> compress(std::span<const uint8_t> body);

  std::unique_ptr<arrow::util::Codec> codec_;
  Scratch<uint8_t> compressed_;
  int pages_to_store_ = 0;
};

}  // namespace deltaic
