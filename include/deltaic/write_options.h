#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "deltaic/actions.h"
#include "deltaic/schema.h"

namespace deltaic {

/// What a write does if the table exists. If it does not, every mode creates it.
enum class SaveMode : uint8_t { Error, Append, Overwrite, Ignore };

/// Accepts "error", "errorifexists", "append", "overwrite" and "ignore".
SaveMode parse_save_mode(std::string_view name);

enum class SchemaMode : uint8_t {
  Keep,       ///< The data has the table's columns, in any order.
  Merge,      ///< New columns are added, and missing ones are null.
  Overwrite,  ///< The data's schema replaces the table's. Only when overwriting everything.
};

enum class Dialect : uint8_t {
  Spark,      ///< "x" is a string, and 7 / 2 is 3.5.
  Deltalake,  ///< That of the `deltalake` package: "x" is a column, and 7 / 2 is 3.
};

struct ParquetOptions {
  std::optional<std::string> codec;  ///< By default the table's, which by default is snappy.
  std::optional<int> compression_level;
  int64_t row_group_rows = 1 << 20;
  int64_t page_rows = 20'480;
  int64_t page_bytes = 1 << 20;
  int64_t dictionary_bytes = 2 << 20;  ///< 0 turns dictionaries off.
};

struct CommitOptions {
  /// If the table has all of these at the same or a later version, nothing is committed.
  std::vector<AppTransaction> transactions;
  std::map<std::string, std::string> user_metadata;  ///< For the history. Each value is JSON text.
  std::optional<int> max_retries;                    ///< After lost races. By default, no limit.
  bool checkpoint = true;                            ///< Whether to write one when it is due.
  std::optional<bool> clean_up_log;                  ///< By default as the table says.
};

struct WriteOptions {
  SaveMode mode = SaveMode::Error;
  SchemaMode schema_mode = SchemaMode::Keep;
  std::optional<std::vector<std::string>> partition_by;  ///< By default the table's.

  /// Overwrites only the rows for which this SQL condition holds, as it must for every new row.
  std::optional<std::string> replace_where;
  Dialect dialect = Dialect::Spark;

  /// Overwrites only the partitions that the data has rows for.
  bool dynamic_partition_overwrite = false;

  /// Drops nanoseconds from timestamps, instead of refusing them.
  bool truncate_timestamps = false;

  // These four apply to a new table.
  /// Turns column mapping on if a name has a blank or one of ,;{}()=, as Spark requires.
  bool map_awkward_names = true;
  std::optional<std::string> name;
  std::optional<std::string> description;
  Properties properties;

  std::optional<int64_t> target_file_size;  ///< In bytes. By default the table's, or 128 MB.
  ParquetOptions parquet;
  CommitOptions commit;
};

struct ConvertOptions {
  /// The partition columns that the folders name. By default they and their types are inferred.
  std::optional<Schema> partitions;
  bool bare_folders = false;  ///< Folders are values in the order of `partitions`, not name=value.
  bool collect_statistics = true;
  /// Of these, the mode (error or ignore), the commit and what applies to a new table count.
  WriteOptions table;
};

struct WriteResult {
  int64_t version = 0;     ///< The table's version afterwards.
  bool committed = false;  ///< False if the write was ignored or was a replay.
  int64_t rows_written = 0;
  int64_t files_added = 0;
  int64_t files_removed = 0;
};

}  // namespace deltaic
