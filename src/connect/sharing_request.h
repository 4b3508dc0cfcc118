#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "deltaic/changes.h"
#include "net/http_server.h"

namespace deltaic {

/// A request of the Delta Sharing protocol, understood but not yet allowed.
struct SharingRequest {
  enum class Kind : uint8_t {
    Shares,
    Share,
    Schemas,
    AllTables,
    Tables,
    Version,
    Metadata,
    Query,
    Changes,
    File
  };

  /// What the client says that it can read.
  struct Capabilities {
    bool reads_parquet = true;
    bool reads_delta = false;
    bool wants_last_line = false;
    std::set<std::string> features;  ///< In lower case.
  };

  /// Whether the answer is a range of commits, and not one version.
  [[nodiscard]] bool is_range() const {
    return kind != Kind::Version && (range.first_version || range.first_time);
  }
  [[nodiscard]] bool is_about_history() const {
    return version || time || range.first_version || range.first_time;
  }

  Kind kind = Kind::Shares;
  std::string share;
  std::string schema;
  std::string table;
  std::string file_token;
  Capabilities capabilities;
  std::string id_scheme;

  std::optional<int64_t> version;
  std::optional<std::string> time;
  FeedRange range;
  bool wants_earlier_metadata = false;
  bool wants_earlier_protocols = false;

  std::vector<std::string> sql_hints;
  std::optional<std::string> json_hint;
  std::optional<int64_t> limit_hint;

  std::optional<int64_t> page_size;
  std::string page_token;
  std::string refresh_token;
  bool wants_refresh_token = false;
};

/// `endpoint` is how the paths start. Throws `TableNotFound` for a path that means nothing, and
/// otherwise `InvalidArgument`.
SharingRequest parse_sharing_request(const ServerRequest& request, std::string_view endpoint);

}  // namespace deltaic
