#pragma once

#include <unistd.h>

#include <atomic>
#include <memory>

namespace deltaic {

/// The one `T` of this process. It is never destroyed, and a forked child makes its own, because
/// the inherited one may own threads that are gone and locks that are held.
template <class T>
T& per_process() {
  struct Owned {
    pid_t owner = getpid();
    T value;
  };
  static std::atomic<Owned*> current = nullptr;
  Owned* seen = current.load();
  while (seen == nullptr || seen->owner != getpid()) {
    auto fresh = std::make_unique<Owned>();
    if (current.compare_exchange_strong(seen, fresh.get())) return fresh.release()->value;
  }
  return seen->value;
}

/// Remembers the process that started some threaded work.
class ProcessTag {
 public:
  [[nodiscard]] bool forked() const { return owner_ != getpid(); }

  /// Throws in a forked child, where the work would wait for ever.
  void require_same_process() const;

 private:
  pid_t owner_ = getpid();
};

}  // namespace deltaic
