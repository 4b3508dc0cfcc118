#include "base/interrupt.h"

#include <atomic>

#include "deltaic/error.h"

namespace deltaic {
namespace {
std::atomic<bool (*)()> interrupt_test = nullptr;
}

void set_interrupt_test(bool (*interrupted)()) { interrupt_test = interrupted; }

void check_interrupt() {
  const auto interrupted = interrupt_test.load();
  if (interrupted != nullptr && interrupted()) throw Error(ErrorCode::Cancelled, "Interrupted");
}

}  // namespace deltaic
