#pragma once

// The records of a table's log, as the Delta protocol defines them. Times are in milliseconds
// since 1970.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace deltaic {

using Properties = std::map<std::string, std::string>;
using NullableMap = std::vector<std::pair<std::string, std::optional<std::string>>>;

struct Protocol {
  int32_t min_reader_version = 1;
  int32_t min_writer_version = 2;
  std::optional<std::vector<std::string>> reader_features;
  std::optional<std::vector<std::string>> writer_features;

  bool operator==(const Protocol&) const = default;
};

struct FileFormat {
  std::string provider = "parquet";
  Properties options;
};

struct Metadata {
  std::string id;
  std::optional<std::string> name;
  std::optional<std::string> description;
  FileFormat format;
  std::string schema_json;
  std::vector<std::string> partition_columns;
  Properties configuration;
  std::optional<int64_t> created_time;
};

/// Where to find the positions of a file's deleted rows.
struct DeletionVector {
  std::string storage_type;
  std::string path_or_inline;
  std::optional<int32_t> offset;
  int32_t size_in_bytes = 0;
  int64_t cardinality = 0;
};

struct AddFile {
  std::string path;              ///< A URI, usually relative to the table.
  NullableMap partition_values;  ///< By physical column name.
  int64_t size = 0;
  int64_t modification_time = 0;
  bool data_change = true;
  std::optional<std::string> stats;  ///< JSON.
  std::optional<NullableMap> tags;
  std::optional<DeletionVector> deletion_vector;
  std::optional<int64_t> base_row_id;
  std::optional<int64_t> default_row_commit_version;
  std::optional<std::string> clustering_provider;
};

/// An application's own progress marker, which makes a repeated write a no-op.
struct AppTransaction {
  std::string app_id;
  int64_t version = 0;
  std::optional<int64_t> last_updated;
};

}  // namespace deltaic
