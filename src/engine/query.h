#pragma once

#include "data/source.h"
#include "deltaic/write_options.h"
#include "engine/syntax.h"

namespace deltaic {

enum class ResultLayout : uint8_t {
  Classic,  ///< Strings have offsets, which every reader of Arrow knows.
  Any,      ///< Whichever costs least.
};

/// What a name in a query stands for: rows, or another query.
struct Resolved {
  SourcePtr source;
  std::shared_ptr<const Query> view;
};

using TableResolver = std::function<Resolved(const TableName&)>;

/// Starts a query in DuckDB, which reads its tables through their sources. A plain scan does
/// without it.
BatchStream run_query(const Query& query, Dialect dialect, const TableResolver& resolve,
                      const Settings& settings, ResultLayout layout = ResultLayout::Classic);

/// Plans the query without running it, and describes each scan and then the engine's plan.
std::string explain_query(const Query& query, Dialect dialect, const TableResolver& resolve,
                          const Settings& settings);

}  // namespace deltaic
