#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace deltaic {

/// The cores that this process may use.
int default_threads();

/// Half of the container's or the machine's memory.
int64_t default_memory_limit();

/// Parses a size such as "512MB" or "2 GiB". Units are powers of 1024.
int64_t parse_byte_size(std::string_view text);

/// The resources of an operation, the SQL engine's included.
struct Settings {
  int threads = default_threads();
  int64_t memory_limit = default_memory_limit();  ///< In bytes.

  /// Endpoints and credentials, such as AWS_REGION or unity_url. See docs/storage.md.
  std::map<std::string, std::string> storage;

  bool operator==(const Settings&) const = default;
};

/// The version of this library, such as "0.1.0".
std::string_view version();

}  // namespace deltaic
