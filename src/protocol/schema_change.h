#pragma once

// The rules for a schema that is about to be written to the log.

#include "protocol/definition.h"

namespace deltaic {

/// `table` with the fields of `incoming` that it lacks, added as nullable at the end of their
/// struct. Types stay as they are, except that a void field takes the incoming type.
Schema merge_schemas(Schema table, const Schema& incoming);

/// `schema` with the wider types of `incoming`, if the table has type widening on.
Schema widen_schema(const TableDefinition& table, Schema schema, const Schema& incoming);

/// Throws unless `incoming` has exactly the fields of `table`, in any order and case.
void require_same_fields(const Schema& table, const Schema& incoming);

/// Throws if a struct has two fields whose names differ only in case, or one without a name.
void require_distinct_names(const Schema& schema);

/// Whether a name has a character that Spark allows only under column mapping.
bool needs_column_mapping(const Schema& schema);

/// The schema with every column and field nullable.
Schema all_nullable(Schema schema);

/// Validates a new or changed table and completes it: ids and physical names for new columns of
/// a mapped table, and the lowest protocol, not below `protocol`, that suffices.
TableDefinition define_table(const Protocol& protocol, Metadata metadata, Schema schema);

}  // namespace deltaic
