#pragma once

// What Deltaic adds to DuckDB.

#include <duckdb_cpp.hpp>

#include "deltaic/schema.h"

namespace deltaic {

namespace duck = duckdb::cxx;

/// Variant for a type that Delta lacks.
DataType from_duckdb(const duck::LogicalType& type);

/// The vector for a call's results, with its size set.
inline duck::Vector result_of(duck::ScalarFunction::ExecInput& input) {
  duck::Vector result = input.GetResult();
  result.SetSize(input.GetRowCount());
  return result;
}

/// The functions that translated SQL calls, whose names start with `deltaic_`.
void register_scalar_functions(duck::Connection& connection);

void register_decimal_functions(duck::Connection& connection);
void register_variant_functions(duck::Connection& connection);

/// `deltaic_scan(handle, source)`, which reads a query's source with its projection and filters.
void register_scan_function(duck::Connection& connection);

}  // namespace deltaic
