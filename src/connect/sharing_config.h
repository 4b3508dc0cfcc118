#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace deltaic {

/// The settings of a Delta Sharing server, as the reference server's YAML file gives them.
struct SharingConfig {
  struct Table {
    std::string name;
    std::string location;
    std::string id;
    bool shares_history = false;
    int64_t first_version = 0;  ///< Earlier ones are not shared.
  };
  struct Schema {
    std::string name;
    std::vector<Table> tables;
  };
  struct Share {
    std::string name;
    std::vector<Schema> schemas;
  };

  std::vector<Share> shares;
  std::string host = "127.0.0.1";
  int port = 8080;
  std::string endpoint = "/delta-sharing";  ///< Empty, or starts with a slash and ends without one.
  std::string token;
  int64_t url_seconds = 3600;
  int64_t page_token_millis = 3 * 86'400'000L;
  int64_t refresh_token_millis = 3'600'000;
  int64_t most_files_per_page = 10'000;
};

/// Throws for a file without a token, and for keys and names that may be mistakes.
SharingConfig read_sharing_config(const std::string& path);

}  // namespace deltaic
