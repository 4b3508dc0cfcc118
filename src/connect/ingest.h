#pragma once

#include "connect/ingest_options.h"
#include "deltaic/connection.h"

namespace deltaic {

/// Appends a topic's messages to a table, each exactly once, until it is told to stop.
void ingest(const Connection& connection, const IngestOptions& options);

}  // namespace deltaic
