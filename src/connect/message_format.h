#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "connect/avro.h"
#include "connect/ingest_options.h"

namespace deltaic {

/// Turns a message's bytes into JSON. A bad message is `InvalidInput`, and no other failure is.
class MessageFormat {
 public:
  explicit MessageFormat(const IngestOptions& options);

  /// The result is part of `payload`, or is kept in `room`.
  std::string_view to_json(std::string_view payload, const DataType& row, std::string& room);

 private:
  const AvroSchema& registered(std::string_view header);

  const IngestOptions& options_;
  std::map<uint64_t, std::unique_ptr<AvroSchema>> schemas_;  ///< By id or by fingerprint.
};

}  // namespace deltaic
