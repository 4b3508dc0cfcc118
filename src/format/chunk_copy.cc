#include "format/chunk_copy.h"

#include <arrow/io/interfaces.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/page_index.h>

#include <utility>

#include "format/footer_statistics.h"
#include "format/page_source.h"
#include "format/row_group_filter.h"

namespace deltaic {
namespace {

bool is_stored_alike(const parquet::ColumnDescriptor& stored,
                     const parquet::ColumnDescriptor& wanted) {
  // Equal levels say the same only if every step of the path is optional, or none is.
  const auto depth = std::ssize(wanted.path()->ToDotVector());
  const bool is_uniform =
      wanted.max_definition_level() == 0 || wanted.max_definition_level() == depth;
  const bool is_plain_integer =
      wanted.logical_type()->is_none() &&
      stored.logical_type()->Equals(*parquet::LogicalType::Int(
          stored.physical_type() == parquet::Type::INT32 ? 32 : 64, true));
  return is_uniform && stored.max_repetition_level() == 0 &&
         stored.max_definition_level() == wanted.max_definition_level() &&
         stored.physical_type() == wanted.physical_type() &&
         (is_plain_integer || stored.logical_type()->Equals(*wanted.logical_type())) &&
         (wanted.physical_type() != parquet::Type::FIXED_LEN_BYTE_ARRAY ||
          stored.type_length() == wanted.type_length());
}

void copy_page_statistics(const ParquetFile& file, int row_group, const FilterColumn& column,
                          EncodedChunk& chunk) {
  // The reader of the index keeps state, and columns are copied in parallel.
  const auto reader = parquet::PageIndexReader::Make(
      file.bytes().get(), file.parquet_reader().metadata(), parquet::default_reader_properties());
  PagedBounds paged;
  if (const auto index = reader->RowGroup(row_group))
    split_into_pages(*index, column, *file.metadata().RowGroup(row_group), paged);
  chunk.has_page_statistics = paged.null_counts.size() == chunk.pages.size();
  for (size_t page = 0; page < chunk.pages.size() && chunk.has_page_statistics; ++page) {
    const Bounds& bounds = paged.bounds[page];
    chunk.pages[page].statistics = {bounds.min, bounds.max, paged.null_counts[page]};
    chunk.has_page_statistics = !bounds.may_have_values || (bounds.min && bounds.max);
  }
}

}  // namespace

std::optional<EncodedChunk> copy_chunk(const ParquetFile& file, int row_group,
                                       const FileLayout& layout, size_t leaf,
                                       const parquet::arrow::SchemaField& stored) {
  const DataType& type = layout.leaves()[leaf].type();
  const auto statistics = chunk_statistics(file, row_group, stored, type);
  if (!statistics) return std::nullopt;
  const auto group = file.metadata().RowGroup(row_group);
  const auto source = group->ColumnChunk(stored.column_index);
  if (source->compression() != layout.codec() ||
      !is_stored_alike(*group->schema()->Column(stored.column_index),
                       *layout.descriptor().Column(static_cast<int>(leaf))))
    return std::nullopt;

  EncodedChunk chunk{.statistics = *statistics};
  for (PageSource pages(file.bytes(), *source); chunk.level_count < group->num_rows();) {
    const int64_t start = pages.position();
    const PageHeader header = pages.next().header;
    if (header.type != PageHeader::kData && header.type != PageHeader::kDataV2 &&
        (header.type != PageHeader::kDictionary || chunk.dictionary_page || !chunk.pages.empty()))
      return std::nullopt;
    const BufferPtr bytes =
        unwrap(file.bytes()->ReadAt(start, pages.position() - start), ErrorCode::Storage);
    chunk.uncompressed_bytes += int64_t{header.header_size} + header.uncompressed_size;
    if (header.type == PageHeader::kDictionary) {
      chunk.dictionary_page = bytes;
    } else {
      chunk.pages.push_back(
          {bytes, std::exchange(chunk.level_count, chunk.level_count + header.value_count),
           header.encoding});
    }
  }
  copy_page_statistics(file, row_group, {{}, &type, &stored}, chunk);
  return chunk;
}

}  // namespace deltaic
