#pragma once

#include <functional>

#include "deltaic/batch_stream.h"
#include "format/column_reader.h"
#include "format/narrow_footer.h"
#include "protocol/schema.h"
#include "storage/store.h"

namespace parquet {
class FileMetaData;
class ParquetFileReader;
namespace arrow {
class FileReader;
struct SchemaField;
}  // namespace arrow
}  // namespace parquet

namespace deltaic {

class RemoteFile;

/// The child of a file's struct or schema that holds `field` of the table, if there is one. It is
/// looked for from `likely_place` on, so that a wide table takes no search for each column.
std::optional<int> find_stored_field(const arrow::FieldVector& stored, const Field& field,
                                     ColumnMapping mapping, size_t likely_place);

/// Chooses at least the columns of a file in which `find_stored_field` would find some of a
/// table's.
ColumnChoice choice_of(const Schema& wanted, ColumnMapping mapping);

/// An open Parquet file. Its types are Parquet's own, whatever Arrow schema it may embed, with
/// strings as views.
class ParquetFile {
 public:
  /// With a `choice`, it may seem to lack the other columns.
  ParquetFile(const Store& store, std::string_view path, std::optional<int64_t> size = {},
              const ColumnChoice& choice = {});
  ParquetFile(std::string name, std::shared_ptr<arrow::io::RandomAccessFile> bytes,
              const ColumnChoice& choice = {});
  ~ParquetFile();
  ParquetFile(const ParquetFile&) = delete;
  ParquetFile& operator=(const ParquetFile&) = delete;

  /// Runs `body`, and turns what it throws into an error that names this file.
  void guard(const std::function<void()>& body) const;

  [[nodiscard]] const parquet::FileMetaData& metadata() const;
  [[nodiscard]] parquet::ParquetFileReader& parquet_reader() const;
  [[nodiscard]] const std::shared_ptr<arrow::io::RandomAccessFile>& bytes() const { return file_; }
  [[nodiscard]] const arrow::FieldVector& fields() const { return fields_; }

  /// The Delta types of its columns.
  [[nodiscard]] Schema schema() const;

  /// Where a column of the table is stored, or null if the file lacks it.
  [[nodiscard]] const parquet::arrow::SchemaField* find(const Schema& table, const ColumnPath& path,
                                                        ColumnMapping mapping) const;

  /// If the file is remote, starts to fetch some columns, by default all, of some row groups.
  void prefetch(
      const std::vector<int>& row_groups,
      const std::optional<std::vector<const parquet::arrow::SchemaField*>>& fields = {}) const;

  /// Frees what was fetched of the row groups before one.
  void release_before(int row_group) const;

  /// The reader must not outlive the file.
  [[nodiscard]] std::unique_ptr<ColumnReader> read_column(int row_group,
                                                          const parquet::arrow::SchemaField& field,
                                                          ColumnForm form = {}) const;

  /// Reads the leaves whose dotted paths `wanted` accepts. The iterator must not outlive the file.
  [[nodiscard]] BatchIterator read_leaves(
      int row_group, const std::function<bool(std::string_view)>& wanted) const;

  /// How many rows of a row group have a value in an unrepeated leaf, if the footer tells.
  [[nodiscard]] std::optional<int64_t> value_count(int row_group,
                                                   const std::string& dotted_path) const;

 private:
  [[nodiscard]] BatchIterator read_with_arrow(int row_group, const std::vector<int>& leaves) const;

  void prefetch_leaves(const std::vector<int>& row_groups, const std::vector<int>& leaves) const;

  std::string name_;
  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  arrow::FieldVector fields_;
  RemoteFile* remote_ = nullptr;
};

}  // namespace deltaic
