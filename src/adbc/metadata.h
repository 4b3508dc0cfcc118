#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "deltaic/connection.h"

namespace deltaic {

// A warehouse, described in the shapes that ADBC lays down.

/// The patterns are those of LIKE, and nothing stands for all.
struct ObjectFilter {
  int depth;  ///< 1 for catalogs, up to 4 for columns.
  std::optional<std::string> catalog;
  std::optional<std::string> schema;
  std::optional<std::string> table;
  std::optional<std::string> column;
  bool has_tables = true;
};

BatchStream describe_objects(const Connection& connection, const ObjectFilter& filter);
BatchStream describe_table_types();

/// Without any codes, all that are known.
BatchStream describe_driver(std::span<const uint32_t> codes);

}  // namespace deltaic
