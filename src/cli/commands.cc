#include "cli/commands.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/fail.h"
#include "base/url.h"
#include "cli/command.h"
#include "cli/shell.h"

namespace deltaic {

int parse_and_run(std::vector<std::string> arguments) {
  Common common;
  CLI::App app("Deltaic creates, queries and changes Delta Lake tables.", "deltaic");
  app.fallthrough()->require_subcommand(0, 1);
  app.failure_message([](const CLI::App* command, const CLI::Error& error) {
    return redact_urls(CLI::FailureMessage::simple(command, error));
  });
  app.set_version_flag("--version", fmt::format("deltaic {}", version()));
  app.add_option("--threads", common.settings.threads, "By default all cores")->type_name("N");
  app.add_option_function<std::string>(
         "--memory-limit",
         [&](const std::string& size) { common.settings.memory_limit = parse_byte_size(size); },
         "Such as 2GB; by default half the memory")
      ->type_name("SIZE");
  app.add_option("--warehouse", common.warehouse,
                 "Holds the catalog; by default DELTAIC_WAREHOUSE or ./deltaic-warehouse")
      ->type_name("FOLDER|URL");
  add_pairs_option(app, "--option", common.settings.storage,
                   "For a store or Unity Catalog, such as region=eu-west-1; may be repeated");
  app.footer("Without a command, it opens a SQL shell.");
  add_write_commands(app, common);
  add_read_commands(app, common);
  add_upkeep_commands(app, common);
  add_connect_commands(app, common);
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongCall;
  }
  if (app.get_subcommands().empty()) run_shell(common.connect(), common.settings);
  return 0;
}

}  // namespace deltaic
