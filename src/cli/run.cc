#include "cli/run.h"

#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <utility>

#include "api/text_output.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "deltaic/error.h"

namespace deltaic {
namespace {

std::atomic<bool> interrupted = false;

/// The first signal lets the command remove its unfinished files, and a second ends it at once.
void catch_signals() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESETHAND;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  set_interrupt_test([] { return interrupted.load(); });
  // A closed pipe or a file size limit becomes an error, after which there is cleaning up to do.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

int report(std::string_view message, int status) {
  std::string_view prefix = "deltaic: ";
  for (const std::string_view line : split(message, '\n'))
    fmt::print(stderr, "{}{}\n", std::exchange(prefix, ""), printable(line));
  return status;
}

}  // namespace

int run_command_line(std::vector<std::string> arguments) try {
  catch_signals();
  const int status = parse_and_run(std::move(arguments));
  return std::fflush(stdout) == 0 ? status : report("Cannot write the output", 1);
} catch (const ReaderLeft&) {
  return 0;
} catch (const Error& error) {
  return report(error.what(), error.code() == ErrorCode::InvalidArgument ? kWrongCall : 1);
} catch (const std::bad_alloc&) {
  return report("Out of memory. Try a lower --memory-limit", 1);
} catch (const std::exception& error) {
  return report(error.what(), 1);
}

}  // namespace deltaic
