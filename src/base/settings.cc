#include "deltaic/settings.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fstream>

#include "base/fail.h"
#include "base/text.h"

namespace deltaic {

int default_threads() {
  static const int kThreads = [] {
    cpu_set_t cores;
    int64_t count = sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
    int64_t quota = 0;
    int64_t period = 0;
    if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
      count = std::min(count, (quota + period - 1) / period);
    }
    return static_cast<int>(std::max<int64_t>(count, 1));
  }();
  return kThreads;
}

int64_t default_memory_limit() {
  static const int64_t kLimit = [] {
    int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    for (const char* file :
         {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
      if (int64_t limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
    }
    return bytes / 2;
  }();
  return kLimit;
}

int64_t parse_byte_size(std::string_view text) {
  const std::string size = to_lower(trim(text));
  double amount = 0;
  const auto [rest, error] = std::from_chars(size.data(), size.data() + size.size(), amount);
  std::string_view unit = trim(rest);
  if (!unit.empty()) {
    if (const size_t power = std::string_view("kmgt").find(unit[0]); power != std::string::npos) {
      amount = std::ldexp(amount, 10 * static_cast<int>(power + 1));
      unit.remove_prefix(unit.substr(1) == "ib" ? 2 : 1);
    }
  }
  if (error != std::errc() || !(unit.empty() || unit == "b") || !(amount >= 1 && amount < 9e18)) {
    fail(ErrorCode::InvalidArgument, "'{}' is not a size such as 512MB or 4GB", text);
  }
  return static_cast<int64_t>(amount);
}

std::string_view version() { return DELTAIC_VERSION; }

}  // namespace deltaic
