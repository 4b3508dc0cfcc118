#include "cli/command.h"

#include "base/fail.h"
#include "base/text.h"

namespace deltaic {

const std::string& unambiguous(const std::string& table) {
  if (table.find_first_of("/#") != std::string::npos || !Table::exists(table)) return table;
  fail(ErrorCode::InvalidArgument,
       "'{0}' is both a name and a Delta folder. Write ./{0} for the folder, or main.default.{0} "
       "for the catalog's table",
       table);
}

void TableChoice::add_to(CLI::App& command, bool with_versions) {
  command
      .add_option("TABLE", name, "A name in the catalog, a URL, or a path with a slash: ./orders")
      ->required();
  if (!with_versions) return;
  auto* by_number =
      command.add_option("--version", version, "A version's number, or latest")->type_name("N");
  command
      .add_option("--timestamp", timestamp, "The version at this time, in UTC unless it has a zone")
      ->type_name("TIME")
      ->excludes(by_number);
}

Table TableChoice::open(const Common& common) const {
  const auto number = parse_number<int64_t>(version);
  if (!number && version != "latest")
    fail(ErrorCode::InvalidArgument, "--version is a number or latest, not '{}'", version);
  const Table table = common.connect().table(unambiguous(name), number);
  return timestamp ? table.at_time(*timestamp) : table;
}

void add_list_option(CLI::App& command, const std::string& flag, std::vector<std::string>& values,
                     const std::string& help) {
  command.add_option(flag, values, help)->delimiter(',')->allow_extra_args(false)->type_name("A,B");
}

CLI::Option* add_pairs_option(CLI::App& command, const std::string& flag,
                              std::map<std::string, std::string>& pairs, const std::string& help) {
  const auto add = [&pairs, flag](const std::vector<std::string>& given) {
    for (const std::string& pair : given) {
      // The text is not repeated, since it may be a secret.
      const size_t equals = pair.find('=');
      if (equals == std::string::npos)
        fail(ErrorCode::InvalidArgument, "{} takes NAME=VALUE", split(flag, ',').back());
      pairs[pair.substr(0, equals)] = pair.substr(equals + 1);
    }
  };
  return command.add_option_function<std::vector<std::string>>(flag, add, help)
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE");
}

void add_output_options(CLI::App& command, Output& output) {
  command
      .add_option("--format", output.format, "By default a table on a terminal and CSV in a pipe")
      ->check(CLI::IsMember({"table", "csv", "json", "jsonl", "parquet", "arrow"}));
  command.add_option("-o,--output", output.path, "Write to a file, in the format of its extension")
      ->type_name("FILE");
}

}  // namespace deltaic
