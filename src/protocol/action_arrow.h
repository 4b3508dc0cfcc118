#pragma once

// Actions as the rows of a checkpoint.

#include "base/arrow.h"
#include "deltaic/batch_stream.h"
#include "protocol/actions.h"
#include "protocol/definition.h"

namespace deltaic {

/// Reads the action columns that the batch has. `stats_parsed` stands in for missing `stats`.
Actions actions_from_batch(const arrow::RecordBatch& batch);

/// One row for each action, with the columns that `table`'s protocol and properties call for.
Batch actions_to_batch(const Actions& actions, const TableDefinition& table);

}  // namespace deltaic
