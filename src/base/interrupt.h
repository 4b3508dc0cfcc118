#pragma once

#include <atomic>

namespace deltaic {

/// While it lives, `check_interrupt` on this thread also throws once the flag is set.
class InterruptScope {
 public:
  explicit InterruptScope(const std::atomic<bool>& flag);
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

 private:
  const std::atomic<bool>* outer_;
};

/// Installs the host's test for Ctrl-C. It is called often, from any thread, and must be cheap.
void set_interrupt_test(bool (*interrupted)());

/// Throws `Cancelled` if the user has asked to stop. Long loops and waits call it.
void check_interrupt();

}  // namespace deltaic
