#include "format/page_source.h"

#include <arrow/io/interfaces.h>
#include <libdeflate.h>
#include <parquet/metadata.h>

#include "base/fail.h"
#include "format/snappy.h"

namespace deltaic {
namespace {

constexpr int64_t kUsualHeaderBytes = 512;

/// The most that one stored byte can stand for, so that a false size claims no memory.
int64_t greatest_ratio(arrow::Compression::type codec) {
  switch (codec) {
    case arrow::Compression::SNAPPY:
      return 32;
    case arrow::Compression::ZSTD:
      return 1 << 16;
    case arrow::Compression::BROTLI:
      return 1 << 22;
    default:
      return 1 << 11;
  }
}

/// Stored bytes on their way to a decompressor. One for each thread stays in its cache.
Scratch<uint8_t>& staging() {
  thread_local Scratch<uint8_t> bytes;
  bytes.clear();
  return bytes;
}

bool decompress(arrow::util::Codec& codec, std::span<const uint8_t> in, std::span<uint8_t> out) {
  if (codec.compression_type() == arrow::Compression::SNAPPY) return snappy_decompress(in, out);
  return codec.Decompress(std::ssize(in), in.data(), std::ssize(out), out.data()).ValueOr(-1) ==
         std::ssize(out);
}

}  // namespace

PageSource::PageSource(std::shared_ptr<arrow::io::RandomAccessFile> file,
                       const parquet::ColumnChunkMetaData& chunk)
    : file_(std::move(file)),
      codec_(parquet::GetCodec(chunk.compression())),
      position_(chunk.data_page_offset()),
      // Not the chunk's own end, which some old writers put too early.
      end_(unwrap(file_->GetSize(), ErrorCode::Storage)) {
  if (chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0) {
    position_ = std::min(position_, chunk.dictionary_page_offset());
  }
}

Page PageSource::next() {
  for (int64_t wanted = kUsualHeaderBytes; position_ >= 0 && position_ < end_; wanted *= 16) {
    const int64_t size = std::min(wanted, end_ - position_);
    Scratch<uint8_t>& bytes = staging();
    read_exactly(position_, size, bytes.resize(size));
    if (const auto header = parse_page_header(bytes.span())) {
      const Page page{*header, position_ + header->header_size};
      position_ = page.offset + header->compressed_size;
      if (position_ > end_) break;
      return page;
    }
    if (size < wanted) break;
  }
  fail(ErrorCode::Corrupt, "a column ends before its last row");
}

BufferPtr PageSource::load(const Page& page) {
  const PageHeader& header = page.header;
  const bool compressed = codec_ && header.is_compressed;
  const int64_t size = compressed ? header.uncompressed_size : header.compressed_size;
  if (compressed && size > header.compressed_size * greatest_ratio(codec_->compression_type()))
    fail(ErrorCode::Corrupt, "a page claims a size that its bytes cannot hold");
  const BufferPtr body = allocate(size + static_cast<int64_t>(kSlack));
  uint8_t* out = body->mutable_data();
  uint8_t* stored = compressed ? staging().resize(header.compressed_size) : out;
  read_exactly(page.offset, header.compressed_size, stored);
  if (header.checksum && libdeflate_crc32(0, stored, header.compressed_size) != *header.checksum) {
    fail(ErrorCode::Corrupt, "a page does not match its checksum");
  }
  if (const int64_t levels = header.level_bytes; compressed) {
    std::copy_n(stored, levels, out);
    if (size > levels && !decompress(*codec_, {stored + levels, stored + header.compressed_size},
                                     {out + levels, out + size})) {
      fail(ErrorCode::Corrupt, "a page does not decompress to its size");
    }
  }
  return arrow::SliceBuffer(body, 0, size);
}

void PageSource::read_exactly(int64_t offset, int64_t size, uint8_t* out) {
  if (unwrap(file_->ReadAt(offset, size, out), ErrorCode::Storage) != size) {
    fail(ErrorCode::Corrupt, "it is truncated");
  }
}

}  // namespace deltaic
