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
#include "cli/signals.h"
#include "deltaic/error.h"

namespace deltaic {
namespace {

int report(std::string_view message, int status) {
  print_error(message, "deltaic: ");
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
