#pragma once

#include "protocol/definition.h"

// What keeps a table convertible to Iceberg.

namespace deltaic {

/// 1 or 2 if the properties turn icebergCompatV1 or V2 on, else 0.
int iceberg_compat_version(const Properties& properties);

/// Gives ids to the elements, keys and values that lack one.
void number_nested_fields(Schema& schema, int64_t& max_id);

/// The schema with each such id as the column id of its own field.
Schema with_nested_ids(Schema schema);

/// Throws if the table breaks a rule of its version.
void require_iceberg_compatible(const TableDefinition& table);

/// Throws if the change is one that Iceberg cannot follow.
void require_iceberg_change(const TableDefinition& before, const TableDefinition& after);

}  // namespace deltaic
