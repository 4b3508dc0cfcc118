#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "base/json.h"
#include "base/text.h"
#include "data/table_source.h"
#include "engine/evaluate.h"
#include "engine/parser.h"
#include "ops/alter.h"
#include "ops/row_rules.h"
#include "protocol/clustering.h"
#include "protocol/properties.h"
#include "protocol/type_widening.h"

namespace deltaic {
namespace {

void place_field(Schema& fields, Field field, const TableEdit::Place& place) {
  const size_t index =
      place.first ? 0 : (place.after ? require_field(fields, *place.after) + 1 : fields.size());
  fields.insert(fields.begin() + static_cast<int>(index), std::move(field));
}

/// The files have the columns under their present names, so those become the physical ones.
void pin_physical_names(DataType& type) {
  for (Field& field : type.children) {
    if (type.id == TypeId::Struct) field.metadata[kPhysicalNameKey] = to_json_string(field.name);
    pin_physical_names(field.type);
  }
}

}  // namespace

TableEdit::TableEdit(const SnapshotPtr& base)
    : schema(base->definition().schema), metadata(base->definition().metadata), base_(base) {}

Field& TableEdit::column(const Names& names) {
  return const_cast<Field&>(field_at(schema, require_path(schema, names)));
}

Schema& TableEdit::siblings(const Names& names) {
  if (names.size() == 1) return schema;
  DataType& parent = column({names.begin(), names.end() - 1}).type;
  if (parent.id != TypeId::Struct)
    fail(ErrorCode::InvalidArgument, "'{}' is not in a struct", join(names, "."));
  return parent.children;
}

void TableEdit::add_column(const Names& parent, Field field, const Place& place) {
  if (!field.nullable || is_computed(field) || has_default(field)) {
    fail(ErrorCode::InvalidArgument,
         "The new column '{}' is null in the present rows, so it cannot be NOT NULL, generated or "
         "have a default yet",
         field.name);
  }
  Names names = parent;
  names.push_back(field.name);
  place_field(siblings(names), std::move(field), place);
}

void TableEdit::move_column(const Names& names, const Place& place) {
  Schema& fields = siblings(names);
  const auto at = fields.begin() + static_cast<int>(require_field(fields, names.back()));
  Field field = std::move(*at);
  fields.erase(at);
  place_field(fields, std::move(field), place);
}

void TableEdit::require_unused(const Names& names, std::string_view verb,
                               bool needs_mapping) const {
  if (needs_mapping && base_->definition().mapping == ColumnMapping::None) {
    fail(ErrorCode::InvalidArgument, "To {} a column, first set the property {} to 'name'", verb,
         property::kColumnMapping);
  }
  std::vector<std::string> expressions;
  for (const Field& field : schema)
    expressions.push_back(member_text(field.metadata, kGenerationKey).value_or("NULL"));
  for (const auto& [key, sql] : metadata.configuration) {
    if (key.starts_with(property::kConstraintPrefix)) expressions.push_back(sql);
  }
  for (const std::string& sql : expressions) {
    for_each_column(parse_stored_expression(sql, schema, "an expression"), [&](const Names& used) {
      const auto [left, right] = std::ranges::mismatch(used, names, equals_ignoring_case);
      if (left == used.end() || right == names.end())
        fail(ErrorCode::InvalidArgument, "Cannot {} '{}', which the table uses in {}", verb,
             join(names, "."), sql);
    });
  }
}

void TableEdit::follow_in_statistics(const Names& names, const std::optional<std::string>& name) {
  const auto entry = metadata.configuration.find(property::kStatsColumns);
  if (entry == metadata.configuration.end() || trim(entry->second).empty()) return;
  Parser parser(entry->second, Dialect::Spark);
  std::vector<std::string> columns;
  for (Names column : parser.list_of([&] { return parser.dotted_name(); })) {
    if (std::ranges::mismatch(names, column, equals_ignoring_case).in1 == names.end()) {
      if (!name) continue;
      column[names.size() - 1] = *name;
    }
    for (std::string& part : column) part = enclose(part, '`');
    columns.push_back(join(column, "."));
  }
  entry->second = join(columns, ",");
}

void TableEdit::rename_column(const Names& names, const std::string& name) {
  require_unused(names, "rename", true);
  follow_in_statistics(names, name);
  Field& field = column(names);
  if (names.size() == 1)
    std::ranges::replace(metadata.partition_columns, std::string(field.name), name);
  siblings(names);
  field.name = name;
}

void TableEdit::drop_column(const Names& names) {
  require_unused(names, "drop", true);
  follow_in_statistics(names, std::nullopt);
  const TableDefinition& table = base_->definition();
  const ColumnPath path = require_path(table.schema, names);
  const auto is_within = [&](const ColumnPath& other) {
    return std::ranges::mismatch(path, other).in1 == path.end();
  };
  Schema& fields = siblings(names);
  if (table.is_partition_column(path[0]) ||
      std::ranges::any_of(clustering_columns(table, base_->markers().domains), is_within) ||
      fields.size() == 1) {
    fail(ErrorCode::InvalidArgument,
         "Cannot drop '{}', which partitions or clusters the table, or is the last of its columns",
         join(names, "."));
  }
  fields.erase(fields.begin() + static_cast<int>(require_field(fields, names.back())));
}

void TableEdit::widen_column(const Names& names, const DataType& type) {
  Field& field = column(names);
  if (field.type == type) return;
  if (!is_widening(field.type, type) ||
      !property_flag(metadata.configuration, property::kTypeWidening) || is_computed(field)) {
    fail(ErrorCode::SchemaMismatch,
         "Cannot change '{}' from {} to {}. A type can only widen, and only with the property {}",
         join(names, "."), to_string(field.type), to_string(type), property::kTypeWidening);
  }
  require_unused(names, "widen", false);
  if (std::ranges::count(metadata.partition_columns, field.name) > 0 &&
      field.type.id == TypeId::Float) {
    fail(ErrorCode::SchemaMismatch,
         "Cannot widen '{}', whose partition values would read differently", field.name);
  }
  widen_field(schema, require_path(schema, names), type);
}

void TableEdit::sync_identity(const Names& names) {
  Field& field = column(names);
  const auto start = member_integer(field.metadata, kIdentityStartKey);
  if (!start) fail(ErrorCode::InvalidArgument, "'{}' is not an identity column", field.name);
  const Int128 step = member_integer(field.metadata, kIdentityStepKey).value_or(1);
  // In steps from the start, where -1 means that nothing has been given out.
  const auto mark = member_integer(field.metadata, kIdentityMarkKey);
  Int128 steps = mark ? (Int128{*mark} - *start) / step : -1;
  BatchStream rows = stream_source(
      TableSource(base_), {.columns = {require_field(base_->definition().schema, field.name)}},
      base_->settings());
  while (const Batch batch = rows.next()) {
    const ArrayPtr values = batch->column(0);
    for (int64_t row = 0; row < values->length(); ++row) {
      const auto value = value_at(*values, row);
      const Int128 distance = value ? std::get<Int128>(*value) - *start : -step;
      if (distance * step >= 0)
        steps = std::max(steps, (distance / step) + (distance % step != 0 ? 1 : 0));
    }
  }
  if (!fits(*start + (steps * step), {TypeId::Long}))
    fail(ErrorCode::ConstraintViolated, "The identity column '{}' has run out of values",
         field.name);
  if (steps >= 0) field.metadata[kIdentityMarkKey] = format_decimal(*start + (steps * step), 0);
}

void TableEdit::set_properties(const Properties& properties) {
  const std::string mapping = property_text(metadata.configuration, property::kColumnMapping);
  for (const auto& [key, value] : validated_properties(properties)) {
    if (is_bookkeeping(key))
      fail(ErrorCode::InvalidArgument, "The property {} is the writers' own", key);
    metadata.configuration[key] = value;
  }
  const std::string wanted = property_text(metadata.configuration, property::kColumnMapping);
  if (wanted == mapping) return;
  if (mapping != "none" || wanted != "name")
    fail(ErrorCode::InvalidArgument, "A table's column mapping can change only from none to name");
  DataType root = struct_type(std::move(schema));
  pin_physical_names(root);
  schema = std::move(root.children);
}

void TableEdit::unset_property(const std::string& key) {
  const auto matches = [&](const auto& entry) {
    return entry.first == key ||
           (entry.first.starts_with("delta.") && equals_ignoring_case(entry.first, key));
  };
  const auto found = std::ranges::find_if(metadata.configuration, matches);
  if (found == metadata.configuration.end()) return;
  if (is_bookkeeping(found->first) ||
      (found->first == property::kColumnMapping && found->second != "none"))
    fail(ErrorCode::InvalidArgument, "The property {} cannot be unset", key);
  metadata.configuration.erase(found);
}

void TableEdit::add_constraint(const std::string& name, const std::string& sql) {
  if (!metadata.configuration
           .try_emplace(std::string(property::kConstraintPrefix) + to_lower(name), sql)
           .second) {
    fail(ErrorCode::InvalidArgument, "The table already has a constraint {}", name);
  }
}

void TableEdit::drop_constraint(const std::string& name, bool if_exists) {
  const auto matches = [&](const auto& entry) {
    return equals_ignoring_case(entry.first, std::string(property::kConstraintPrefix) + name);
  };
  if (std::erase_if(metadata.configuration, matches) == 0 && !if_exists)
    fail(ErrorCode::InvalidArgument, "The table has no constraint {}", name);
}

}  // namespace deltaic
