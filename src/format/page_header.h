#pragma once

// Page headers, in Thrift's compact protocol. Arrow's page reader decompresses every page that it
// passes into a buffer of its own, so skipping pages and keeping their bytes needs the headers.

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace deltaic {

struct PageHeader {
  enum Type : uint8_t { kData = 0, kDictionary = 2, kDataV2 = 3 };

  int32_t type = kData;
  int32_t uncompressed_size = 0;
  int32_t compressed_size = 0;
  int32_t value_count = 0;  ///< Nulls included.
  int32_t encoding = 0;     ///< A `parquet::Encoding`.
  int32_t level_encoding = 0;
  int32_t level_bytes = 0;       ///< V2 only: the uncompressed levels before the values.
  int32_t repetition_bytes = 0;  ///< Those of them that come first.
  bool is_compressed = true;
  std::optional<uint32_t> checksum;
  int32_t header_size = 0;
};

/// Nothing if `bytes` ends before the header does.
std::optional<PageHeader> parse_page_header(std::span<const uint8_t> bytes);

/// For dictionary pages and V1 data pages.
std::string serialize_page_header(const PageHeader& header);

}  // namespace deltaic
