#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace deltaic {

struct TableDetail {
  int64_t file_count = 0;
  int64_t size_in_bytes = 0;
  std::optional<int64_t> row_count;  ///< Nothing if some file has no statistics.
};

struct HistoryEntry {
  int64_t version = 0;
  int64_t timestamp_millis = 0;  ///< The time that time travel goes by.
  std::string commit_info;       ///< What the writer recorded, as a JSON object.
};

}  // namespace deltaic
