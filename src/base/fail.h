#pragma once

#include <fmt/format.h>

#include <utility>

#include "deltaic/error.h"

namespace deltaic {

template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(code, fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace deltaic
