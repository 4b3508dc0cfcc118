#include "base/environment.h"

#include <sys/random.h>

#include <thread>

#include "base/fail.h"

namespace deltaic {
namespace {
Environment* replaced = nullptr;
}  // namespace

int64_t Environment::now_millis() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

void Environment::sleep(std::chrono::microseconds time) { std::this_thread::sleep_for(time); }

void Environment::fill_randomly(std::span<unsigned char> bytes) {
  // From the kernel each time, since a generator's state would be duplicated by fork.
  if (getentropy(bytes.data(), bytes.size()) != 0)
    fail(ErrorCode::Storage, "The system has no source of random numbers");
}

Environment& environment() {
  // Never destroyed, since workers may outlive main.
  static auto* const kSystem = new Environment();
  return replaced != nullptr ? *replaced : *kSystem;
}

void set_environment(Environment* replacement) { replaced = replacement; }

}  // namespace deltaic
