#include "protocol/schema_change.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/json.h"
#include "base/text.h"
#include "protocol/extra_columns.h"
#include "protocol/features.h"
#include "protocol/iceberg_compat.h"
#include "protocol/properties.h"
#include "protocol/type_widening.h"

namespace deltaic {
namespace {

Field made_nullable(Field field) {
  field.nullable = true;
  for (size_t i = field.type.id == TypeId::Map ? 1 : 0; i < field.type.children.size(); ++i) {
    field.type.children[i] = made_nullable(std::move(field.type.children[i]));
  }
  return field;
}

void compare_fields(const Schema& table, const Schema& incoming, const std::string& prefix) {
  for (const Field& field : incoming) {
    if (find_field(table, field.name)) continue;
    fail(ErrorCode::SchemaMismatch,
         "The data has a column '{}{}' that the table lacks. Set the schema mode to merge to add "
         "it{}",
         prefix, field.name, suggestion(field.name, field_names(table)));
  }
  for (const Field& field : table) {
    const auto match = find_field(incoming, field.name);
    if (!match) {
      fail(ErrorCode::SchemaMismatch,
           "The data lacks the table's column '{}{}'. Set the schema mode to merge to fill it with "
           "nulls",
           prefix, field.name);
    }
    if (const DataType& type = incoming[*match].type; type.id == field.type.id) {
      compare_fields(field.type.children, type.children, prefix + field.name + ".");
    }
  }
}

void map_new_columns(DataType& type, int64_t& max_id) {
  for (Field& field : type.children) {
    if (type.id == TypeId::Struct) {
      field.metadata.try_emplace(kPhysicalNameKey, to_json_string("col-" + new_uuid()));
      if (!column_id(field)) field.metadata[kColumnIdKey] = std::to_string(++max_id);
    }
    map_new_columns(field.type, max_id);
  }
}

void widen_fields(Schema& table, const ColumnPath& parent, const Schema& incoming) {
  for (const Field& field : incoming) {
    const auto match =
        find_field(parent.empty() ? table : field_at(table, parent).type.children, field.name);
    if (!match) continue;
    ColumnPath path = parent;
    path.push_back(*match);
    const DataType& type = field_at(table, path).type;
    // As in Spark, only within a family: an integer does not become a decimal or a double unasked.
    const bool is_kin =
        type.id == field.type.id || is_integral(type.id) == is_integral(field.type.id);
    if (!is_scalar(type.id)) {
      if (type.id == field.type.id) widen_fields(table, path, field.type.children);
    } else if (type != field.type && is_kin && is_widening(type, field.type)) {
      widen_field(table, path, field.type);
    }
  }
}

/// Checks the partition columns, and spells them as the schema does.
void resolve_partition_columns(std::vector<std::string>& names, const Schema& schema) {
  std::set<size_t> seen;
  for (std::string& name : names) {
    const size_t column = require_field(schema, name);
    name = schema[column].name;
    if (!is_scalar(schema[column].type.id)) {
      fail(ErrorCode::InvalidArgument, "Column '{}' cannot partition a table, because it is {}",
           name, to_string(schema[column].type));
    }
    if (!seen.insert(column).second) {
      fail(ErrorCode::InvalidArgument, "The partition column '{}' is named twice", name);
    }
  }
  if (seen.size() == schema.size()) {
    fail(ErrorCode::InvalidArgument,
         "A table needs at least one column that is not a partition column");
  }
}

}  // namespace

Schema merge_schemas(Schema table, const Schema& incoming) {
  for (const Field& field : incoming) {
    const auto match = find_field(table, field.name);
    if (!match) {
      table.push_back(made_nullable(field));
    } else if (DataType& type = table[*match].type; type.id == TypeId::Void) {
      type = made_nullable(field).type;
    } else if (type.id == field.type.id) {
      type.children = merge_schemas(std::move(type.children), field.type.children);
    }
  }
  return table;
}

void require_same_fields(const Schema& table, const Schema& incoming) {
  compare_fields(table, incoming, "");
}

void require_distinct_names(const Schema& schema) {
  std::map<std::string, const Field*> by_folded_name;
  for (auto field = schema.begin(); field != schema.end(); ++field) {
    if (field->name.empty()) {
      fail(ErrorCode::SchemaMismatch, "Column {} has no name", field - schema.begin() + 1);
    }
    const Field* twin = by_folded_name.try_emplace(fold_case(field->name), &*field).first->second;
    if (twin != &*field) {
      fail(ErrorCode::SchemaMismatch,
           "The columns '{}' and '{}' clash: Delta ignores case in names", twin->name, field->name);
    }
    require_distinct_names(field->type.children);
  }
}

TableDefinition define_table(const Protocol& protocol, Metadata metadata, Schema schema) {
  require_distinct_names(schema);
  resolve_partition_columns(metadata.partition_columns, schema);
  Properties& properties = metadata.configuration;
  if (property_text(properties, property::kColumnMapping) != "none") {
    int64_t max_id = property_number(properties, property::kMaxColumnId).value_or(0);
    DataType root = struct_type(std::move(schema));
    map_new_columns(root, max_id);
    schema = std::move(root.children);
    if (iceberg_compat_version(properties) == 2) number_nested_fields(schema, max_id);
    properties[property::kMaxColumnId] = std::to_string(max_id);
  }
  if (property_flag(properties, property::kRowTracking)) {
    properties.try_emplace(property::kRowIdColumn, "_row-id-col-" + new_uuid());
    properties.try_emplace(property::kRowVersionColumn, "_row-commit-version-col-" + new_uuid());
  }
  for (const char* name : {kChangeTypeColumn, kCommitVersionColumn, kCommitTimestampColumn}) {
    if (!property_flag(properties, property::kChangeDataFeed) || !find_field(schema, name))
      continue;
    fail(ErrorCode::SchemaMismatch, "A table with a change feed cannot have a column '{}'", name);
  }
  metadata.schema_json = schema_to_json(schema);
  Protocol required = required_protocol(protocol, properties, schema);
  require_writable(required, properties);
  TableDefinition table(std::move(required), std::move(metadata));
  require_iceberg_compatible(table);
  return table;
}

bool needs_column_mapping(const Schema& schema) {
  return any_field(schema, [](const Field& field) {
    return field.name.find_first_of(" ,;{}()\n\t=") != std::string::npos;
  });
}

Schema all_nullable(Schema schema) {
  for (Field& field : schema) field = made_nullable(std::move(field));
  return schema;
}

Schema widen_schema(const TableDefinition& table, Schema schema, const Schema& incoming) {
  if (!property_flag(table.properties(), property::kTypeWidening)) return schema;
  Schema free = incoming;
  std::erase_if(free, [&](const Field& field) {
    const auto column = find_field(table.schema, field.name);
    return column && (table.is_partition_column(*column) ||
                      table.schema[*column].metadata.contains(kGenerationKey));
  });
  widen_fields(schema, {}, free);
  return schema;
}

}  // namespace deltaic
