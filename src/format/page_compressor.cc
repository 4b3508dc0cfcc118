#include "format/page_compressor.h"

#include "base/vectorize.h"
#include "format/rle.h"

namespace deltaic {
namespace {

/// After a page that hardly shrinks, so many are stored as they are before trying again.
constexpr int kPagesBetweenTries = 15;
constexpr double kWorthwhileRatio = 0.95;

/// The start of a Snappy block whose one element is a literal of `size` bytes. A chunk has one
/// codec, so this is how a page of it goes uncompressed.
std::string snappy_literal_prefix(size_t size) {
  constexpr uint8_t kLiteralWithFourLengthBytes = 63U << 2U;
  std::array<uint8_t, kMaxVarintBytes + 5> bytes{};
  uint8_t* at = put_varint(bytes.data(), size);
  *at++ = kLiteralWithFourLengthBytes;
  store(at, static_cast<uint32_t>(size - 1));
  return {bytes.data(), at + 4};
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
  if (codec_->compression_type() == arrow::Compression::SNAPPY &&
      static_cast<double>(compressed_.size()) >
          kWorthwhileRatio * static_cast<double>(body.size())) {
    pages_to_store_ = kPagesBetweenTries;
  }
  return compressed_.span();
}

BufferPtr PageCompressor::seal(PageHeader& header, std::span<const uint8_t> body) {
  header.uncompressed_size = static_cast<int32_t>(body.size());
  std::string prefix;
  if (pages_to_store_ > 0 && header.type == PageHeader::kData && !body.empty()) {
    --pages_to_store_;
    prefix = snappy_literal_prefix(body.size());
  } else if (codec_) {
    body = compress(body);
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
