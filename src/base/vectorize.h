#pragma once

#include <cstring>

/// Compiles a hot loop for each level of vector instructions, and picks one when loading.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define DELTAIC_VECTORIZED \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define DELTAIC_VECTORIZED
#endif

namespace deltaic {

/// Reads memory of any alignment.
template <class T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

template <class T>
void store(void* to, const T& value) {
  std::memcpy(to, &value, sizeof(T));
}

}  // namespace deltaic
