#pragma once

#include <optional>

#include "format/chunk_encoder.h"
#include "format/file_reader.h"

namespace deltaic {

/// A row group's chunk for a leaf that is in no list, as the bytes that the file has. Nothing
/// unless the file stores it just as `layout` would, with exact statistics.
std::optional<EncodedChunk> copy_chunk(const ParquetFile& file, int row_group,
                                       const FileLayout& layout, size_t leaf,
                                       const parquet::arrow::SchemaField& stored);

}  // namespace deltaic
