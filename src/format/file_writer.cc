#include "format/file_writer.h"

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <parquet/file_writer.h>
#include <parquet/page_index.h>
#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

#include <cmath>
#include <numeric>

namespace deltaic {
namespace {

using parquet::Encoding;

constexpr size_t kLongestBound = 64;

/// Collects the end of a file, and tells positions in the whole of it.
class TailStream final : public arrow::io::OutputStream {
 public:
  explicit TailStream(int64_t start) : start_(start) {}

  arrow::Status Write(const void* data, int64_t size) override {
    bytes_.append(static_cast<const char*>(data), size);
    return arrow::Status::OK();
  }
  [[nodiscard]] arrow::Result<int64_t> Tell() const override { return start_ + std::ssize(bytes_); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

  BufferPtr take() { return arrow::Buffer::FromString(std::move(bytes_)); }

 private:
  int64_t start_;
  std::string bytes_;
};

template <class T>
std::string bytes_of(T value, size_t size = sizeof(T)) {
  return {reinterpret_cast<const char*>(&value), size};
}

std::optional<std::string> plain_bound(const Value& value, const parquet::ColumnDescriptor& column,
                                       bool is_max) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    return is_max ? truncated_max(*text, kLongestBound) : truncated_min(*text, kLongestBound);
  }
  if (const auto* real = std::get_if<double>(&value)) {
    if (std::isnan(*real)) return std::nullopt;
    const double bound = *real == 0 ? std::copysign(0.0, is_max ? 1 : -1) : *real;
    return column.physical_type() == parquet::Type::FLOAT ? bytes_of(static_cast<float>(bound))
                                                          : bytes_of(bound);
  }
  const Int128 number = std::get<Int128>(value);
  if (column.physical_type() != parquet::Type::FIXED_LEN_BYTE_ARRAY) {
    return bytes_of(number, parquet::GetTypeByteSize(column.physical_type()));
  }
  std::string bytes = bytes_of(number, column.type_length());
  std::ranges::reverse(bytes);
  return bytes;
}

/// Has both bounds or neither, so none where there is a NaN.
parquet::EncodedStatistics to_parquet(const ColumnStatistics& statistics,
                                      const parquet::ColumnDescriptor& column) {
  parquet::EncodedStatistics encoded;
  encoded.set_null_count(statistics.null_count.value_or(0));
  encoded.set_is_signed(column.sort_order() == parquet::SortOrder::SIGNED);
  encoded.all_null_value = !statistics.min;
  if (!statistics.min || !statistics.max) return encoded;
  const auto min = plain_bound(*statistics.min, column, false);
  const auto max = plain_bound(*statistics.max, column, true);
  if (!min || !max) return encoded;
  encoded.set_min(*min).set_max(*max);
  const auto is_exact = [](const Value& value) {
    const auto* text = std::get_if<std::string>(&value);
    return text == nullptr || text->size() <= kLongestBound;
  };
  encoded.is_min_value_exact = is_exact(*statistics.min);
  encoded.is_max_value_exact = is_exact(*statistics.max);
  return encoded;
}

}  // namespace

EncodedRowGroup encode_row_group(const FileLayout& layout, std::span<const RowSlice> slices,
                                 ThreadPool& pool) {
  constexpr int64_t kLeastValuesForThreads = 20'000;
  const std::vector<Leaf>& leaves = layout.leaves();
  EncodedRowGroup group{.chunks = std::vector<EncodedChunk>(leaves.size())};
  for (const RowSlice& slice : slices) group.rows += static_cast<int64_t>(slice.rows.count);
  // Strings take longest, so they start first.
  std::vector<size_t> order(leaves.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order,
                                [&](size_t leaf) { return is_bytes(leaves[leaf].type().id); });
  const auto encode = [&](size_t turn) {
    const Leaf& leaf = leaves[order[turn]];
    std::vector<ColumnSlice> columns;
    for (const auto& [batch, rows] : slices)
      columns.push_back({batch->column_data()[leaf.path[0]].get(), rows});
    group.chunks[order[turn]] = encode_chunk(layout, leaf, columns);
  };
  const bool small = group.rows * std::ssize(leaves) < kLeastValuesForThreads;
  (small ? ThreadPool::with(1) : pool).for_each(order.size(), encode);
  return group;
}

ParquetWriter::ParquetWriter(const FileLayout& layout, Output output)
    : layout_(layout),
      output_(std::move(output)),
      footer_(parquet::FileMetaDataBuilder::Make(&layout.descriptor(), layout.properties())),
      page_index_(parquet::PageIndexBuilder::Make(&layout.descriptor())),
      statistics_{0, std::vector<ColumnStatistics>(layout.leaves().size())} {
  put(std::make_shared<arrow::Buffer>(parquet::kParquetMagic, sizeof(parquet::kParquetMagic)));
}

ParquetWriter::~ParquetWriter() = default;

void ParquetWriter::append(const EncodedRowGroup& group) {
  parquet::RowGroupMetaDataBuilder& metadata = *footer_->AppendRowGroup();
  page_index_->AppendRowGroup();
  int64_t uncompressed_bytes = 0;
  for (int leaf = 0; leaf < std::ssize(group.chunks); ++leaf) {
    const EncodedChunk& chunk = group.chunks[leaf];
    const parquet::ColumnDescriptor& column = *layout_.descriptor().Column(leaf);
    const int64_t start = position_;
    std::map<Encoding::type, int32_t> dictionary_pages;
    std::map<Encoding::type, int32_t> data_pages;
    if (chunk.dictionary_page) {
      put(chunk.dictionary_page);
      ++dictionary_pages[Encoding::PLAIN];
    }
    const int64_t data_start = position_;
    parquet::ColumnIndexBuilder& bounds = *page_index_->GetColumnIndexBuilder(leaf);
    parquet::OffsetIndexBuilder& offsets = *page_index_->GetOffsetIndexBuilder(leaf);
    for (const EncodedPage& page : chunk.pages) {
      // The bounds of a lone page would only repeat the chunk's.
      if (chunk.pages.size() > 1 && chunk.has_page_statistics)
        bounds.AddPage(to_parquet(page.statistics, column), {});
      offsets.AddPage(position_, static_cast<int32_t>(page.bytes->size()), page.first_row);
      ++data_pages[static_cast<Encoding::type>(page.encoding)];
      put(page.bytes);
    }
    bounds.Finish();
    offsets.Finish(0);
    parquet::ColumnChunkMetaDataBuilder& entry = *metadata.NextColumnChunk();
    entry.SetStatistics(to_parquet(chunk.statistics, column));
    entry.Finish(chunk.level_count, chunk.dictionary_page ? start : 0, -1, data_start,
                 position_ - start, chunk.uncompressed_bytes, chunk.dictionary_page != nullptr,
                 data_pages.size() > 1, dictionary_pages, data_pages);
    uncompressed_bytes += chunk.uncompressed_bytes;
    statistics_.columns[leaf].merge(chunk.statistics);
  }
  metadata.set_num_rows(group.rows);
  metadata.Finish(uncompressed_bytes);
  statistics_.rows = statistics_.rows.value_or(0) + group.rows;
  flush();
}

void ParquetWriter::finish() {
  TailStream tail(position_);
  page_index_->Finish();
  const auto locations = page_index_->WriteTo(&tail);
  footer_->SetIndexLocations(parquet::IndexKind::kColumnIndex, locations.column_index_locations);
  footer_->SetIndexLocations(parquet::IndexKind::kOffsetIndex, locations.offset_index_locations);
  parquet::WriteFileMetaData(*footer_->Finish(), &tail);
  put(tail.take());
  flush();
}

void ParquetWriter::put(BufferPtr part) {
  position_ += part->size();
  pending_.push_back(std::move(part));
}

void ParquetWriter::flush() {
  output_(pending_);
  pending_.clear();
}

}  // namespace deltaic
