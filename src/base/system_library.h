#pragma once

#include <dlfcn.h>

#include "base/fail.h"

namespace deltaic {

/// A library of the system that is loaded at first use, and stays.
class SystemLibrary {
 public:
  explicit SystemLibrary(const char* name) : handle_(dlopen(name, RTLD_LAZY | RTLD_LOCAL)) {
    if (handle_ == nullptr)
      fail(ErrorCode::Unsupported, "This needs the system's {}. Install it: {}", name, dlerror());
  }

  template <class Function>
  Function* find(const char* name) const {
    void* found = dlsym(handle_, name);
    if (found == nullptr) fail(ErrorCode::Unsupported, "A library is too old: {}", dlerror());
    return reinterpret_cast<Function*>(found);
  }

 private:
  void* handle_;
};

/// Declares a member of a `SystemLibrary` that is called like the function of that name.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define DELTAIC_IMPORT(name) decltype(::name)* const name = find<decltype(::name)>(#name)

}  // namespace deltaic
