#include "protocol/clustering.h"

#include <algorithm>

#include "base/fail.h"
#include "base/json.h"
#include "base/json_parser.h"
#include "protocol/statistics.h"

namespace deltaic {

DomainMetadata clustering_domain(const TableDefinition& table,
                                 const std::vector<std::vector<std::string>>& columns) {
  constexpr size_t kMostColumns = 4;
  if (columns.size() > kMostColumns || (!columns.empty() && !table.partition_columns.empty())) {
    fail(ErrorCode::InvalidArgument,
         "A table is clustered by at most {} columns, and then has no partitions", kMostColumns);
  }
  const std::vector<ColumnPath> indexed = indexed_columns(table);
  std::vector<std::string> lists;
  for (const auto& names : columns) {
    const ColumnPath path = require_path(table.schema, names);
    if (std::ranges::count(indexed, path) == 0 ||
        !has_log_bounds(field_at(table.schema, path).type.id)) {
      fail(ErrorCode::InvalidArgument,
           "Column '{}' has no statistics, so it cannot cluster the table", join(names, "."));
    }
    lists.push_back(to_json_list(names_at(table.physical, path)));
  }
  return {kClusteringDomain, fmt::format(R"({{"clusteringColumns":[{}]}})", join(lists, ","))};
}

std::vector<ColumnPath> clustering_columns(
    const TableDefinition& table, const std::map<std::string, DomainMetadata>& domains) try {
  if (!domains.contains(kClusteringDomain)) return {};
  JsonParser parser;
  json::document document = parser.parse(domains.at(kClusteringDomain).configuration);
  std::vector<ColumnPath> columns;
  for (auto column : document["clusteringColumns"].get_array()) {
    std::vector<std::string> names;
    if (column.type() == json::json_type::string) {
      names.emplace_back(column.get_string().value());
    } else {
      for (auto part : column.get_array()) names.emplace_back(part.get_string().value());
    }
    columns.push_back(require_path(table.physical, names));
  }
  return columns;
} catch (const simdjson::simdjson_error& error) {
  fail(ErrorCode::Corrupt, "The table's clustering columns cannot be read: {}", error.what());
}

}  // namespace deltaic
