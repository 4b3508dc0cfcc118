#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "log/served_log.h"
#include "net/http.h"

namespace deltaic {

/// What a Delta Sharing server says of a table, over one or more pages and in either format, as the
/// actions of a log.
class SharingAnswer {
 public:
  /// Returns the next page's token, which is empty after the last. `table` names it in errors.
  std::string add_page(const HttpResponse& page, const std::string& table);

  int64_t version = 0;  ///< Of the snapshot, or the first of the changes.

  Actions definition;  ///< The table's protocol and its last metadata.

  /// The files' actions by the version that they came with, or -1. Their paths are ids.
  std::map<int64_t, ServedLog::Entry> entries;
  std::map<std::string, std::string> links;  ///< The URLs, by those ids.
  std::string refresh_token;

 private:
  void add_line(const std::string& kind, const JsonMembers& content);
  void add_file(const JsonMembers& wrapper, const std::string& kind, JsonMembers action);
  std::string link(const std::string& id, const std::string& url);

  int64_t metadata_version_ = -1;
};

}  // namespace deltaic
