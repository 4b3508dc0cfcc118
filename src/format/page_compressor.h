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

  /// The header, with its sizes filled in, and the compressed body. The body ends with so many
  /// plain values of 64 bits.
  BufferPtr seal(PageHeader& header, std::span<const uint8_t> body, size_t words);

 private:
  enum class Way : uint8_t { Codec, Words, Literal };

  std::span<const uint8_t> compress(std::span<const uint8_t> body);
  std::span<const uint8_t> compress_as_snappy(std::span<const uint8_t> body, size_t words,
                                              std::string& prefix);

  std::unique_ptr<arrow::util::Codec> codec_;
  Scratch<uint8_t> compressed_;
  Scratch<uint8_t> by_words_;
  Way way_ = Way::Codec;
  int pages_until_trial_ = 0;
};

}  // namespace deltaic
