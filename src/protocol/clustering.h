#pragma once

#include <map>
#include <string>
#include <vector>

#include "protocol/actions.h"
#include "protocol/definition.h"

namespace deltaic {

constexpr auto kClusteringDomain = "delta.clustering";
constexpr auto kClusteringRequest = "delta.feature.clustering";

/// The record of the columns, each a dotted name, that the table is clustered by.
DomainMetadata clustering_domain(const TableDefinition& table,
                                 const std::vector<std::vector<std::string>>& columns);

/// The columns that such a record among `domains` names.
std::vector<ColumnPath> clustering_columns(const TableDefinition& table,
                                           const std::map<std::string, DomainMetadata>& domains);

}  // namespace deltaic
