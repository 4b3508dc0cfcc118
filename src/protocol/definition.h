#pragma once

#include "deltaic/actions.h"
#include "protocol/schema.h"
#include "protocol/value.h"

namespace deltaic {

/// A table apart from its files: protocol and metadata, with what follows from them.
struct TableDefinition {
  /// Throws unless the table can be read.
  TableDefinition(Protocol table_protocol, Metadata table_metadata);

  [[nodiscard]] const Properties& properties() const { return metadata.configuration; }
  [[nodiscard]] bool is_partition_column(size_t column) const;
  [[nodiscard]] bool has_in_commit_timestamps() const;

  /// The columns that data files hold. Some features add the partition columns, at the end.
  [[nodiscard]] std::vector<size_t> stored_columns() const;

  /// The columns that are no partition columns.
  [[nodiscard]] std::vector<size_t> data_columns() const;

  /// What the log calls the partition columns. A rename leaves these as they are.
  [[nodiscard]] std::vector<std::string> physical_partition_names() const;

  /// A file's value of a partition column. Nothing stands for null.
  [[nodiscard]] std::optional<Value> partition_value(const AddFile& file, size_t column) const;

  /// A file's partition by logical column names, spelled the same whoever wrote it.
  [[nodiscard]] NullableMap partition_of(const AddFile& file) const;

  Protocol protocol;
  Metadata metadata;
  ColumnMapping mapping = ColumnMapping::None;
  Schema schema;
  Schema physical;                        ///< `schema` under the names that files use.
  std::vector<size_t> partition_columns;  ///< Positions in `schema`.
};

}  // namespace deltaic
