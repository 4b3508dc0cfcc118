#include "format/page_compressor.h"

#include "format/snappy_encoder.h"

namespace deltaic {
namespace {

/// A page is compressed by the library to choose the way for so many after it.
constexpr int kPagesBetweenTrials = 15;
constexpr double kWorthwhileRatio = 0.95;

/// Going by words is about twice as quick, which is worth this much of the size.
constexpr double kBearableGrowth = 1.02;
constexpr size_t kFewestWords = 1024;

bool is_within(size_t size, double ratio, size_t other) {
  return static_cast<double>(size) <= ratio * static_cast<double>(other);
}

}  // namespace

PageCompressor::PageCompressor(const FileLayout& layout)
    : codec_(unwrap(
          arrow::util::Codec::Create(layout.codec(), layout.options().compression_level.value_or(
                                                         arrow::util::kUseDefaultCompressionLevel)),
          ErrorCode::InvalidArgument)) {}

std::span<const uint8_t> PageCompressor::compress(std::span<const uint8_t> body) {
  const int64_t room = codec_->MaxCompressedLen(std::ssize(body), body.data());
  compressed_.clear();
  compressed_.resize(
      unwrap(codec_->Compress(std::ssize(body), body.data(), room, compressed_.resize(room))));
  return compressed_.span();
}

std::span<const uint8_t> PageCompressor::compress_as_snappy(std::span<const uint8_t> body,
                                                            size_t words, std::string& prefix) {
  const bool is_trial = pages_until_trial_-- == 0;
  if (is_trial) {
    pages_until_trial_ = kPagesBetweenTrials;
    way_ = Way::Codec;
  }
  if (way_ == Way::Literal) {
    prefix = snappy_literal_prefix(body.size());
    return body;
  }
  const bool tries_words = words >= kFewestWords && (is_trial || way_ == Way::Words);
  if (tries_words) {
    snappy_by_words(body, words, by_words_);
    if (!is_trial && is_within(by_words_.size(), kWorthwhileRatio, body.size()))
      return by_words_.span();
  }
  const size_t size = compress(body).size();
  way_ = !is_within(size, kWorthwhileRatio, body.size())                     ? Way::Literal
         : tries_words && is_within(by_words_.size(), kBearableGrowth, size) ? Way::Words
                                                                             : Way::Codec;
  return compressed_.span();
}

BufferPtr PageCompressor::seal(PageHeader& header, std::span<const uint8_t> body, size_t words) {
  header.uncompressed_size = static_cast<int32_t>(body.size());
  std::string prefix;
  if (codec_) {
    const bool has_choice = codec_->compression_type() == arrow::Compression::SNAPPY &&
                            header.type == PageHeader::kData && !body.empty();
    body = has_choice ? compress_as_snappy(body, words, prefix) : compress(body);
  }
  header.compressed_size = static_cast<int32_t>(prefix.size() + body.size());
  const std::string serialized = serialize_page_header(header);
  header.header_size = static_cast<int32_t>(serialized.size());
  BufferPtr page = allocate(int64_t{header.header_size} + header.compressed_size);
  prefix.insert(0, serialized);
  std::memcpy(page->mutable_data(), prefix.data(), prefix.size());
  std::ranges::copy(body, page->mutable_data() + prefix.size());
  return page;
}

}  // namespace deltaic
