#pragma once

#include <chrono>
#include <cstdint>
#include <span>

namespace deltaic {

/// What makes two runs on the same files differ. The system supplies it, unless a simulation has
/// put its own in place.
class Environment {
 public:
  virtual ~Environment() = default;

  [[nodiscard]] virtual int64_t now_millis();
  virtual void sleep(std::chrono::microseconds time);
  virtual void fill_randomly(std::span<unsigned char> bytes);

  /// If not, whoever submits a job to a pool runs it at once.
  [[nodiscard]] virtual bool has_workers() const { return true; }
};

Environment& environment();

/// Only while no operation runs. Null brings back the system's.
void set_environment(Environment* replacement);

}  // namespace deltaic
