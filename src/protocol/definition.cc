#include "protocol/definition.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "protocol/features.h"
#include "protocol/iceberg_compat.h"
#include "protocol/properties.h"
#include "protocol/type_widening.h"

namespace deltaic {
namespace {

/// Trino 434 can map columns without listing the feature. To ignore the mode, as the protocol then
/// demands, would read each value as null.
void require_no_unlisted_mapping(const TableDefinition& table) {
  if (!table.protocol.reader_features || table.mapping != ColumnMapping::None ||
      property_text(table.properties(), property::kColumnMapping) == "none")
    return;
  for (const Field& field : table.schema) {
    if (physical_name(field, ColumnMapping::Name) != field.name) {
      fail(ErrorCode::Corrupt,
           "The column '{}' is mapped, but the table's protocol does not list columnMapping",
           field.name);
    }
  }
}

}  // namespace

TableDefinition::TableDefinition(Protocol table_protocol, Metadata table_metadata)
    : protocol(std::move(table_protocol)), metadata(std::move(table_metadata)) {
  require_readable(protocol);
  if (metadata.format.provider != "parquet") {
    fail(ErrorCode::Unsupported, "The table's files are '{}', not Parquet",
         metadata.format.provider);
  }
  if (supports(protocol, "columnMapping")) {
    const std::string mode = property_text(properties(), property::kColumnMapping);
    if (mode == "name") mapping = ColumnMapping::Name;
    if (mode == "id") mapping = ColumnMapping::Id;
  }
  schema = schema_from_json(metadata.schema_json);
  require_known_type_changes(schema);
  require_no_unlisted_mapping(*this);
  physical = physical_schema(schema, mapping);
  for (const std::string& name : metadata.partition_columns) {
    const auto column = find_field(schema, name);
    if (!column) fail(ErrorCode::Corrupt, "The partition column '{}' is not in the schema", name);
    partition_columns.push_back(*column);
  }
}

bool TableDefinition::is_partition_column(size_t column) const {
  return std::ranges::find(partition_columns, column) != partition_columns.end();
}

bool TableDefinition::has_in_commit_timestamps() const {
  return supports(protocol, "inCommitTimestamp") &&
         property_flag(properties(), property::kInCommitTimestamps);
}

std::vector<size_t> TableDefinition::data_columns() const {
  std::vector<size_t> columns = all_columns(schema);
  std::erase_if(columns, [&](size_t column) { return is_partition_column(column); });
  return columns;
}

std::vector<std::string> TableDefinition::physical_partition_names() const {
  return field_names(select_fields(physical, partition_columns));
}

std::optional<Value> TableDefinition::partition_value(const AddFile& file, size_t column) const {
  const Field& field = physical[column];
  for (const auto& [name, text] : file.partition_values) {
    if (!equals_ignoring_case(name, field.name)) continue;
    if (!text || text->empty() || field.type.id == TypeId::Void) return std::nullopt;
    if (auto value = parse_value(*text, field.type)) return value;
    fail(ErrorCode::Corrupt, "The file {} has '{}' for the partition column '{}', which is {}",
         file.path, *text, schema[column].name, to_string(field.type));
  }
  return std::nullopt;
}

NullableMap TableDefinition::partition_of(const AddFile& file) const {
  NullableMap values;
  for (const size_t column : partition_columns) {
    values.emplace_back(schema[column].name, std::nullopt);
    if (const auto value = partition_value(file, column))
      values.back().second = format_value(*value, schema[column].type);
  }
  return values;
}

std::vector<size_t> TableDefinition::stored_columns() const {
  std::vector<size_t> columns = data_columns();
  if (supports(protocol, "materializePartitionColumns") || iceberg_compat_version(properties()) > 0)
    columns.insert(columns.end(), partition_columns.begin(), partition_columns.end());
  return columns;
}

}  // namespace deltaic
