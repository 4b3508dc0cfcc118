#pragma once

#include "deltaic/table.h"
#include "model.h"

// The simulated tables have the columns key, part and value. The part follows from the key.

namespace deltaic::simulation {

constexpr int64_t kKeys = 6;
constexpr int64_t kKeysPerPart = 3;

/// One thread, so that DuckDB starts none.
Settings simulated_settings();

Batch to_batch(const Rows& rows);
Rows read_rows(const Table& table);

}  // namespace deltaic::simulation
