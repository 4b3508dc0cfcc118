#pragma once

#include <cstdint>
#include <optional>

#include "engine/query.h"

namespace deltaic {

/// Whether a query only picks columns and rows of one table, so that a scan may answer it.
bool looks_plain(const Query& query);

/// The rows of such a query, without the SQL engine. Nothing if it needs the engine after all.
std::optional<BatchStream> scan_plainly(const Query& query, const Source& source,
                                        ResultLayout layout, const Settings& settings);

/// The first rows of a stream.
BatchStream limited(BatchStream rows, int64_t limit);

}  // namespace deltaic
