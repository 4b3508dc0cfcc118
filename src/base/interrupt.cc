#include "base/interrupt.h"

#include <atomic>
#include <utility>

#include "deltaic/error.h"

namespace deltaic {
namespace {
std::atomic<bool (*)()> interrupt_test = nullptr;
thread_local const std::atomic<bool>* own_flag = nullptr;
}  // namespace

InterruptScope::InterruptScope(const std::atomic<bool>& flag)
    : outer_(std::exchange(own_flag, &flag)) {}
InterruptScope::~InterruptScope() { own_flag = outer_; }

void set_interrupt_test(bool (*interrupted)()) { interrupt_test = interrupted; }

void check_interrupt() {
  const auto interrupted = interrupt_test.load();
  if ((own_flag != nullptr && *own_flag) || (interrupted != nullptr && interrupted()))
    throw Error(ErrorCode::Cancelled, "Interrupted");
}

}  // namespace deltaic
