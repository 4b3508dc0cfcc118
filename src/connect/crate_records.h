#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "connect/crate_client.h"
#include "deltaic/schema.h"

namespace deltaic {

/// What is remembered about a loaded table, in the table `deltaic_loads` of its schema.
struct LoadRecord {
  Schema schema;  ///< With the types that it had in Delta, under CrateDB's names.

  /// For an incremental load: what it read, with which key and filter, and up to which version.
  std::string source;
  int64_t version = 0;
};

std::optional<LoadRecord> read_record(const CrateClient& crate);
void write_record(const CrateClient& crate, const LoadRecord& record);
void erase_record(const CrateClient& crate);

}  // namespace deltaic
