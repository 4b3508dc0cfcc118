#pragma once

#include <functional>
#include <string>

namespace deltaic {

/// Lets a host, such as Python, say where DuckDB's library is. It is asked at the first query.
void set_duckdb_locator(std::function<std::string()> locate);

/// Loads DuckDB unless it is loaded: from DELTAIC_DUCKDB, else from where the host says, else
/// libduckdb.so beside this library or on the system's path.
void load_duckdb();

}  // namespace deltaic
