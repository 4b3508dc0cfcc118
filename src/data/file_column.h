#pragma once

#include <memory>
#include <optional>

#include "format/file_reader.h"
#include "protocol/arrow_types.h"
#include "protocol/extra_columns.h"

namespace deltaic {

/// A data file that is open, with what the log says about it. It must outlive its columns.
struct DataFile {
  DataFile(const Store& store, const TableDefinition& own_table, AddFile own_action,
           int64_t own_number = 0, const ColumnChoice& choice = {});

  const TableDefinition& table;
  const AddFile action;
  const int64_t number;  ///< For positions.
  const ParquetFile parquet;
  bool truncates_timestamps = true;
};

/// A column of the table in one row group of a file, whether the file stores it or not.
class FileColumn {
 public:
  FileColumn(const DataFile& file, size_t column);

  /// `first_row` is the row group's place in the file.
  void start(int row_group, int64_t first_row);

  /// Frees the pages of the row group, whose rows have all been read.
  void end() { reader_ = nullptr; }

  /// With the table's type. `rows` starts at or after the end of the previous call's.
  ArrayPtr read(const RowSelection& rows, Layout layout);

  const parquet::arrow::SchemaField* stored = nullptr;
  std::optional<Value> constant;  ///< Every row's value, if the column is not stored.
  bool keeps_dictionary = false;

 private:
  ArrayPtr read_stored(const RowSelection& rows, Layout layout);
  [[nodiscard]] ArrayPtr repeat(int64_t count, Layout layout) const;
  [[nodiscard]] ArrayPtr numbered(const RowSelection& rows, const ArrayPtr& known) const;

  const DataFile& file_;
  const Field& field_;
  Role role_;
  bool has_legacy_calendar_ = false;
  int row_group_ = 0;
  int64_t first_row_ = 0;
  std::unique_ptr<ColumnReader> reader_;
  ArrayPtr repeated_;  ///< A run of the constant, to slice.
};

}  // namespace deltaic
