#pragma once

#include <string>
#include <vector>

#include "deltaic/table.h"

namespace deltaic {

struct Health {
  std::vector<std::string> histogram;  ///< A line for each range of file sizes.
  std::string deleted_rows;
  std::string reclaimable;  ///< Empty unless the version is the latest, and Deltaic can vacuum it.
  std::vector<std::string> advice;  ///< The commands worth running.
};

/// How well a table is kept, in words. `name` is what the user called it.
Health examine(const Table& table, const std::string& name);

}  // namespace deltaic
