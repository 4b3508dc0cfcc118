#pragma once

#include <CLI/CLI.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/output.h"
#include "deltaic/connection.h"

namespace deltaic {

/// The options that all commands share.
struct Common {
  [[nodiscard]] Connection connect() const { return Connection(warehouse, settings); }

  Settings settings;
  std::string warehouse;
  Output output;
};

/// Returns `table` unless it is a name that is also a local Delta folder, which is ambiguous.
const std::string& unambiguous(const std::string& table);

/// The arguments that choose a table, and perhaps a version of it.
struct TableChoice {
  void add_to(CLI::App& command, bool with_versions = true);
  [[nodiscard]] Table open(const Common& common) const;

  std::string name;
  std::string version = "latest";
  std::optional<std::string> timestamp;
};

void add_output_options(CLI::App& command, Output& output);

/// An option whose value is a list separated by commas.
void add_list_option(CLI::App& command, const std::string& flag, std::vector<std::string>& values,
                     const std::string& help);

/// An option that may be repeated, and whose value is NAME=VALUE.
CLI::Option* add_pairs_option(CLI::App& command, const std::string& flag,
                              std::map<std::string, std::string>& pairs, const std::string& help);

/// A command is a struct of its arguments, with `add_to(command, common)` and `run(common)`.
template <class Command>
void add_command(CLI::App& app, Common& common, const std::string& name,
                 const std::string& summary) {
  const auto arguments = std::make_shared<Command>();
  CLI::App& command = *app.add_subcommand(name, summary);
  arguments->add_to(command, common);
  command.callback([arguments, &common] { arguments->run(common); });
}

void add_write_commands(CLI::App& app, Common& common);
void add_read_commands(CLI::App& app, Common& common);

void add_upkeep_commands(CLI::App& app, Common& common);
void add_connect_commands(CLI::App& app, Common& common);

}  // namespace deltaic
