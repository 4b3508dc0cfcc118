#include "protocol/iceberg_compat.h"

#include <functional>
#include <string>
#include <string_view>

#include "base/fail.h"
#include "base/json.h"
#include "base/text.h"
#include "protocol/features.h"
#include "protocol/properties.h"
#include "protocol/type_widening.h"

namespace deltaic {
namespace {

/// Gets a struct's field, an element, key or value below it, and the key of that one's id.
using NestedVisit = std::function<void(Field& owner, Field& nested, const std::string& key)>;

void for_each_nested(Schema& fields, const NestedVisit& visit);

void descend(Field& owner, DataType& type, const std::string& path, const NestedVisit& visit) {
  if (type.id == TypeId::Struct) return for_each_nested(type.children, visit);
  for (Field& child : type.children) {
    visit(owner, child, path + '.' + child.name);
    descend(owner, child.type, path + '.' + child.name, visit);
  }
}

void for_each_nested(Schema& fields, const NestedVisit& visit) {
  for (Field& field : fields)
    descend(field, field.type, physical_name(field, ColumnMapping::Name), visit);
}

JsonMembers nested_ids(const Field& field) {
  return parse_json_object(member_text(field.metadata, kNestedIdsKey).value_or("{}"))
      .value_or(JsonMembers());
}

bool iceberg_can_follow(const DataType& from, const DataType& to) {
  return (is_integral(from.id) && is_integral(to.id)) ||
         (is_floating(from.id) && is_floating(to.id)) ||
         (from.id == to.id && from.scale == to.scale);
}

[[noreturn]] void refuse(int version, std::string_view rule) {
  fail(ErrorCode::InvalidArgument, "A table with icebergCompatV{} {}", version, rule);
}

}  // namespace

int iceberg_compat_version(const Properties& properties) {
  if (property_flag(properties, property::kIcebergCompatV2)) return 2;
  return property_flag(properties, property::kIcebergCompatV1) ? 1 : 0;
}

void number_nested_fields(Schema& schema, int64_t& max_id) {
  for_each_nested(schema, [&](Field& owner, Field&, const std::string& key) {
    JsonMembers ids = nested_ids(owner);
    if (ids.contains(key)) return;
    ids[key] = std::to_string(++max_id);
    owner.metadata[kNestedIdsKey] = to_json_object(ids);
  });
}

Schema with_nested_ids(Schema schema) {
  for_each_nested(schema, [](Field& owner, Field& nested, const std::string& key) {
    if (const auto id = member_text(nested_ids(owner), key)) nested.metadata[kColumnIdKey] = *id;
  });
  return schema;
}

void require_iceberg_compatible(const TableDefinition& table) {
  const int version = iceberg_compat_version(table.properties());
  if (version == 0) return;
  if (version == 2 && property_flag(table.properties(), property::kIcebergCompatV1))
    refuse(version, "cannot have icebergCompatV1 on as well");
  if (table.mapping == ColumnMapping::None) refuse(version, "needs column mapping");
  if (version == 1 ? supports(table.protocol, "deletionVectors")
                   : property_flag(table.properties(), property::kDeletionVectors))
    refuse(version, "cannot have deletion vectors");
  any_field(table.schema, [&](const Field& field) {
    const TypeId id = field.type.id;
    if (id == TypeId::Void || id == TypeId::Variant ||
        (version == 1 && (id == TypeId::Array || id == TypeId::Map)))
      refuse(version,
             fmt::format("cannot have '{}', which is {}", field.name, to_string(field.type)));
    for (const auto& [from, to] : type_changes(field)) {
      if (!iceberg_can_follow(from, to))
        refuse(version, fmt::format("cannot widen '{}' from {} to {}", field.name, to_string(from),
                                    to_string(to)));
    }
    return false;
  });
}

void require_iceberg_change(const TableDefinition& before, const TableDefinition& after) {
  const int version = iceberg_compat_version(after.properties());
  if (version == 0 || before.partition_columns.empty()) return;

  if (before.metadata.partition_columns != after.metadata.partition_columns &&
      before.physical_partition_names() != after.physical_partition_names())
    refuse(version, "cannot change its partition columns");
  if (version == 1 && before.stored_columns().size() < before.schema.size())
    refuse(version, "needs the partition columns in all its files. Create the table with it");
}

}  // namespace deltaic
