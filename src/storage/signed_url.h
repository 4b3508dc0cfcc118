#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/store.h"

namespace deltaic {

/// Lets whoever holds it read one file.
struct SignedUrl {
  std::string url;
  int64_t expires_millis = 0;
};

/// Nothing if the store has no such URLs, or its credentials cannot make them.
std::optional<SignedUrl> presign(const Store& store, std::string_view path, int64_t seconds);

}  // namespace deltaic
