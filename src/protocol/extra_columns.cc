#include "protocol/extra_columns.h"

#include "base/fail.h"
#include "base/json.h"
#include "protocol/features.h"
#include "protocol/properties.h"

namespace deltaic {
namespace {

constexpr auto kRoleKey = "deltaic.role";

}  // namespace

Role role_of(const Field& field) {
  return static_cast<Role>(member_integer(field.metadata, kRoleKey).value_or(0));
}

TableDefinition with_column(TableDefinition table, const std::string& name, TypeId type, Role role,
                            bool is_constant) {
  if (find_field(table.schema, name))
    fail(ErrorCode::SchemaMismatch, "The table has a column '{}', which is a reserved name", name);
  if (is_constant) table.partition_columns.push_back(table.schema.size());
  table.schema.push_back(
      {name, {type}, true, {{kRoleKey, std::to_string(static_cast<int>(role))}}});
  table.physical.push_back(table.schema.back());
  return table;
}

TableDefinition with_row_tracking(const TableDefinition& table) {
  const std::string ids = property_text(table.properties(), property::kRowIdColumn);
  const std::string versions = property_text(table.properties(), property::kRowVersionColumn);
  if (!supports(table.protocol, "rowTracking") || ids.empty() || versions.empty()) return table;
  return with_column(with_column(table, ids, TypeId::Long, Role::RowId), versions, TypeId::Long,
                     Role::CommitVersion);
}

}  // namespace deltaic
