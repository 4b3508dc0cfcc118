#include "base/stack.h"

#include <pthread.h>

#include <cstdint>

namespace deltaic {
namespace {

constexpr uintptr_t kReserveBytes = 128 << 10;

/// Zero if it is unknown.
uintptr_t stack_bottom() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  void* bottom = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<uintptr_t>(bottom);
}

}  // namespace

bool is_stack_low() {
  thread_local const uintptr_t kBottom = stack_bottom();
  return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - kBottom < kReserveBytes;
}

}  // namespace deltaic
