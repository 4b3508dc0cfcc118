#pragma once

#include <string>

#include "protocol/definition.h"

// Columns that the scanner and the writer handle like a table's own, though its schema lacks them.

namespace deltaic {

enum class Role : uint8_t {
  Own,
  Position,       ///< The number of a row's file in a scan, and its place in that file.
  RowId,          ///< Row tracking's, which a file may store or leave to its action.
  CommitVersion,  ///< The same.
  Feed,
};

constexpr auto kPositionColumn = "deltaic position";
constexpr auto kChangeTypeColumn = "_change_type";
constexpr auto kCommitVersionColumn = "_commit_version";
constexpr auto kCommitTimestampColumn = "_commit_timestamp";

/// The low bits of a position, which are the place in the file.
constexpr unsigned kPlaceBits = 36;

Role role_of(const Field& field);

/// The table with one more column. A constant one takes its values from `partition_values`.
TableDefinition with_column(TableDefinition table, const std::string& name, TypeId type, Role role,
                            bool is_constant = false);

/// The table with what a copied row must carry along under row tracking, if that is on.
TableDefinition with_row_tracking(const TableDefinition& table);

}  // namespace deltaic
