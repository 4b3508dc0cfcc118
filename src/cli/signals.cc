#include "cli/signals.h"

#include <atomic>
#include <csignal>

#include "base/interrupt.h"

namespace deltaic {
namespace {

std::atomic<int> received = 0;

}  // namespace

void catch_signals() {
  received = 0;
  struct sigaction action{};
  action.sa_handler = [](int signal) { received = signal; };
  action.sa_flags = SA_RESETHAND;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  set_interrupt_test([] { return received != 0; });
  // A closed pipe or a file size limit becomes an error, after which there is cleaning up to do.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

std::function<bool()> defer_signals() {
  set_interrupt_test([] { return false; });
  return [] { return received != 0; };
}

bool is_terminating() { return received == SIGTERM; }

}  // namespace deltaic
