#pragma once

#include <arrow/util/type_fwd.h>

#include <memory>

#include "deltaic/write_options.h"
#include "protocol/schema.h"

namespace parquet {
class SchemaDescriptor;
class WriterProperties;
}  // namespace parquet

namespace deltaic {

/// One column of values in a file.
struct Leaf {
  ColumnPath path;                   ///< In the schema, through elements, keys and values too.
  std::vector<const Field*> fields;  ///< The field at each step of the path.
  std::string name;                  ///< For messages.
  uint8_t max_definition = 0;
  uint8_t max_repetition = 0;

  [[nodiscard]] const DataType& type() const { return fields.back()->type; }
};

/// How some columns of a table are laid out in Parquet. It is shared by all files of a write.
class FileLayout {
 public:
  /// Void fields are left out. Throws if that would leave nothing to store.
  FileLayout(Schema schema, std::span<const size_t> columns, ColumnMapping mapping,
             ParquetOptions options);
  ~FileLayout();
  FileLayout(const FileLayout&) = delete;
  FileLayout& operator=(const FileLayout&) = delete;

  [[nodiscard]] const std::vector<Leaf>& leaves() const { return leaves_; }
  [[nodiscard]] const ParquetOptions& options() const { return options_; }
  [[nodiscard]] arrow::Compression::type codec() const { return codec_; }
  [[nodiscard]] const parquet::SchemaDescriptor& descriptor() const { return *descriptor_; }
  [[nodiscard]] const std::shared_ptr<parquet::WriterProperties>& properties() const {
    return properties_;
  }

 private:
  Schema schema_;
  ParquetOptions options_;
  arrow::Compression::type codec_;
  std::vector<Leaf> leaves_;
  std::unique_ptr<parquet::SchemaDescriptor> descriptor_;
  std::shared_ptr<parquet::WriterProperties> properties_;
};

/// The bytes that Parquet stores a decimal in: 4 or 8 as an integer, more as a big-endian array.
size_t stored_decimal_bytes(int precision);

}  // namespace deltaic
