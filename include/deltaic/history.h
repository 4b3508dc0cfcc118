#pragma once

#include <cstdint>
#include <string>

namespace deltaic {

struct HistoryEntry {
  int64_t version = 0;
  int64_t timestamp_millis = 0;  ///< The time that time travel goes by.
  std::string commit_info;       ///< What the writer recorded, as a JSON object.
};

}  // namespace deltaic
