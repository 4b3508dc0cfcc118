#include <fmt/format.h>

#include <optional>
#include <string>
#include <vector>

#include "api/text_output.h"
#include "base/fail.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/progress.h"

namespace deltaic {
namespace {

struct Optimize {
  TableChoice table;
  OptimizeOptions request;
  std::optional<std::string> size;

  void add_to(CLI::App& command, Common& /*common*/) {
    table.add_to(command, false);
    add_list_option(command, "--zorder", request.z_order,
                    "Sort so that filters on any of these columns skip files");
    command.add_option("--where", request.where, "Only these partitions")->type_name("SQL");
    command.add_option("--target-size", size, "Of a file; by default the table's, or 128MB")
        ->type_name("SIZE");
    command.add_flag("--full", request.full, "Also sort files that are already well placed");
  }

  void run(const Common& common) const {
    ProgressBar bar("Optimizing");
    const OptimizeResult result = table.open(common).optimize(
        request, {.target_file_size = size ? std::optional(parse_byte_size(*size)) : std::nullopt});
    bar.note(fmt::format("Files replaced: {}, written: {}", result.removed_sizes.size(),
                         result.added_sizes.size()));
  }
};

struct Vacuum {
  TableChoice table;
  VacuumOptions request;

  void add_to(CLI::App& command, Common& /*common*/) {
    table.add_to(command, false);
    command
        .add_option("--retain-hours", request.retention_hours,
                    "By default the table's retention, or a week")
        ->type_name("N");
    command.add_flag("--allow-shorter", request.allow_shorter,
                     "Accept a retention below the table's");
    command.add_flag("--dry-run", request.dry_run, "Only list the files");
    command.add_flag("--lite", request.lite, "Only files that the log has removed, and no strays");
  }

  void run(const Common& common) const {
    const std::vector<std::string> paths = table.open(common).vacuum(request);
    for (const std::string& path : paths) fmt::print("{}\n", printable(path));
    fmt::print(stderr, "Files {}: {}\n", request.dry_run ? "to delete" : "deleted", paths.size());
  }
};

struct Restore {
  TableChoice table;

  void add_to(CLI::App& command, Common& /*common*/) { table.add_to(command); }

  void run(const Common& common) const {
    if (table.version == "latest" && !table.timestamp)
      fail(ErrorCode::InvalidArgument, "Give the --version or --timestamp to restore");
    const Table earlier = table.open(common);
    fmt::print(stderr, "Restored version {} as version {}\n", earlier.version(),
               earlier.at_version().restore(earlier).version);
  }
};

struct Clone {
  TableChoice source;
  std::string target;
  bool shallow = false;
  bool replaces = false;

  void add_to(CLI::App& command, Common& /*common*/) {
    source.add_to(command);
    command.add_option("CLONE", target, "The new table's name or path")->required();
    command.add_flag("--shallow", shallow, "Refer to the source's files instead of copying them");
    command.add_flag("--replace", replaces, "Replace a table that is there");
  }

  void run(const Common& common) const {
    ProgressBar bar("Cloning");
    const Table clone =
        common.connect().clone(source.open(common), unambiguous(target), shallow,
                               {.mode = replaces ? SaveMode::Overwrite : SaveMode::Error});
    bar.note(fmt::format("Cloned to {}", clone.location()));
  }
};

struct Verify {
  TableChoice table;
  bool reads_data = false;

  void add_to(CLI::App& command, Common& /*common*/) {
    table.add_to(command, false);
    command.add_flag("--statistics", reads_data,
                     "Also read all the data, and test the statistics against it");
  }

  void run(const Common& common) const {
    const Verification report = common.connect().verify(unambiguous(table.name), reads_data);
    std::vector<std::string> ranges;
    for (const auto& [first, last] : report.readable_versions)
      ranges.push_back(first == last ? std::to_string(first)
                                     : fmt::format("{} to {}", first, last));
    for (const std::string& problem : report.problems) fmt::print("{}\n", printable(problem));
    fmt::print("Files checked: {}\nReadable versions: {}\n", report.files_checked,
               ranges.empty() ? "none" : join(ranges));
    if (!report.problems.empty()) fail(ErrorCode::Corrupt, "The table is damaged");
  }
};

struct Manifest {
  TableChoice table;

  void add_to(CLI::App& command, Common& /*common*/) { table.add_to(command, false); }
  void run(const Common& common) const { table.open(common).generate_manifest(); }
};

struct Repair {
  TableChoice table;
  bool dry_run = false;

  void add_to(CLI::App& command, Common& /*common*/) {
    table.add_to(command, false);
    command.add_flag("--dry-run", dry_run, "Only list the files");
  }

  void run(const Common& common) const {
    for (const std::string& path : table.open(common).repair(dry_run))
      fmt::print("{}\n", printable(path));
  }
};

}  // namespace

void add_upkeep_commands(CLI::App& app, Common& common) {
  add_command<Optimize>(app, common, "optimize", "Compact, Z-order or cluster a table's files");
  add_command<Vacuum>(app, common, "vacuum", "Delete the files that no retained version needs");
  add_command<Restore>(app, common, "restore", "Make an earlier version the latest again");
  add_command<Clone>(app, common, "clone", "Copy a version of a table");
  add_command<Verify>(app, common, "verify", "Check a table's log and files for damage");
  add_command<Repair>(app, common, "repair",
                      "Remove from a table the files that are gone from storage");
  add_command<Manifest>(app, common, "generate",
                        "Write a symlink_format_manifest, for engines that read only Parquet");
}

}  // namespace deltaic
