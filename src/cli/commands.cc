#include "cli/commands.h"

#include <CLI/CLI.hpp>
#include <fstream>

#include "base/fail.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/reports.h"
#include "deltaic/deltaic.h"
#include "sql/path_tables.h"

namespace deltaic {
namespace {

/// The options that all commands share.
struct Common {
  Settings settings;
  Output output;
};

constexpr auto kTableHelp = "The table's path, which must have a slash: ./orders";

/// The arguments that choose a version of a table.
struct TableChoice {
  void add_to(CLI::App& command) {
    command.add_option("TABLE", path, kTableHelp)->required();
    auto* by_number =
        command.add_option("--version", version, "A version's number, or latest")->type_name("N");
    command
        .add_option("--timestamp", timestamp,
                    "The version at this time, in UTC unless it has a zone")
        ->type_name("TIME")
        ->excludes(by_number);
  }

  [[nodiscard]] Table open(const Settings& settings) const {
    const auto number = parse_number<int64_t>(version);
    if (!number && version != "latest")
      fail(ErrorCode::InvalidArgument, "--version is a number or latest, not '{}'", version);
    const Table table = Table::open(table_path(path), number, settings);
    return timestamp ? table.at_time(*timestamp) : table;
  }

  std::string path;
  std::string version = "latest";
  std::optional<std::string> timestamp;
};

void add_output_options(CLI::App& command, Output& output) {
  command
      .add_option("--format", output.format, "By default a table on a terminal and CSV in a pipe")
      ->check(CLI::IsMember({"table", "csv", "json", "jsonl", "parquet", "arrow"}));
  command.add_option("-o,--output", output.path, "Write to a file, in the format of its extension")
      ->type_name("FILE");
}

struct Import {
  std::vector<std::string> paths;
  std::string mode = "error";
  std::vector<std::string> partition_by;
  std::vector<std::string> properties;
  FileOptions files;
  WriteOptions write;

  void add_to(CLI::App& command, Common& /*common*/) {
    command
        .add_option(
            "PATHS", paths,
            "SOURCE... TABLE. A source is a file, a folder, a pattern or - for standard input")
        ->required()
        ->expected(2, -1);
    command.add_option("--mode", mode,
                       "If the table exists: error (the default), append, overwrite or ignore");
    command.add_option("--partition-by", partition_by, "Partition a new table by these columns")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B");
    command
        .add_option("--schema-mode", write.schema_mode,
                    "merge adds new columns, and overwrite replaces the schema")
        ->transform(CLI::CheckedTransformer(
                        std::map<std::string, SchemaMode>{{"merge", SchemaMode::Merge},
                                                          {"overwrite", SchemaMode::Overwrite}})
                        .description(""))
        ->type_name("MODE");
    command
        .add_option("--replace-where", write.replace_where,
                    "Overwrite only the rows that satisfy this")
        ->type_name("SQL");
    command.add_flag("--dynamic-partitions", write.dynamic_partition_overwrite,
                     "Overwrite only the partitions that the data has");
    command.add_option("--property", properties, "A property of a new table; may be repeated")
        ->allow_extra_args(false)
        ->type_name("KEY=VALUE");
    command.add_option("--source-format", files.format,
                       "csv, json or parquet, where the extension does not tell");
    command.add_flag("--truncate-timestamps", files.truncate_timestamps,
                     "Drop nanoseconds instead of refusing them");
    const auto csv_option = [&](const std::string& flag, const std::string& name,
                                const std::string& help) {
      command
          .add_option_function<std::string>(
              flag, [this, name](const std::string& value) { files.set(name, value); }, help)
          ->group("CSV");
    };
    csv_option("--delimiter", "delimiter", "One character or tab; by default it is detected");
    csv_option("--skip-rows", "skip_rows", "The number of rows above the header");
    csv_option("--date-order", "date_order", "dmy or mdy, for dates such as 01/02/2024");
    command
        .add_flag_callback(
            "--no-header", [this] { files.header = false; }, "The first row is data")
        ->group("CSV");
    command.footer("Example: deltaic import 'orders/*.csv' ./orders --mode append");
  }

  void run(const Common& common) {
    const std::string table = table_path(paths.back());
    paths.pop_back();
    write.mode = parse_save_mode(mode);
    if (!partition_by.empty()) write.partition_by = partition_by;
    for (const std::string& property : properties) {
      const size_t equals = property.find('=');
      if (equals == std::string::npos)
        fail(ErrorCode::InvalidArgument, "--property is KEY=VALUE, not '{}'", property);
      write.properties[property.substr(0, equals)] = property.substr(equals + 1);
    }
    if (write.schema_mode != SchemaMode::Overwrite && Table::exists(table))
      files.known_types = Table::open(table, {}, common.settings).schema();
    ProgressBar bar("Inferring types");
    files.on_note = [&](const std::string& note) { bar.note(note); };
    const WriteResult result =
        write_table(table, bar.watch(read_files(paths, files, common.settings), "Importing"), write,
                    common.settings);
    bar.note(result.committed
                 ? fmt::format("Wrote {} row{} to {} as version {}",
                               fmt::group_digits(result.rows_written),
                               result.rows_written == 1 ? "" : "s", table, result.version)
                 : fmt::format("{} exists, and stays at version {}", table, result.version));
  }
};

struct Read {
  TableChoice table;
  std::vector<std::string> columns;
  ScanOptions scan;

  void add_to(CLI::App& command, Common& common) {
    table.add_to(command);
    command.add_option("--columns", columns, "Only these columns")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B");
    command.add_option("--where", scan.where.sql, "Only the rows that satisfy this")
        ->type_name("SQL");
    command.add_option("--limit", scan.limit, "At most so many rows")->type_name("N");
    add_output_options(command, common.output);
    command.footer(
        "Example: deltaic read ./orders --version 3 --where \"total > 100\" -o big.parquet");
  }

  void run(const Common& common) {
    if (!columns.empty()) scan.columns = columns;
    // Many readers of Arrow files do not know views.
    scan.string_views = common.output.chosen_format() != "arrow";
    common.output.write(table.open(common.settings).scan(scan), common.settings);
  }
};

struct Sql {
  std::optional<std::string> statements;
  std::optional<std::string> file;

  void add_to(CLI::App& command, Common& common) {
    auto* text = command.add_option("STATEMENTS", statements,
                                    "Queries in Spark's dialect, separated by semicolons");
    command.add_option("-f,--file", file, "Read them from a file, or - for standard input")
        ->excludes(text)
        ->type_name("FILE");
    add_output_options(command, common.output);
    command.footer("Example: deltaic sql 'SELECT count(*) FROM delta.`./orders` VERSION AS OF 0'");
  }

  void run(const Common& common) {
    if (!statements && !file)
      fail(ErrorCode::InvalidArgument, "Give a statement, or a file of them with -f");
    if (file) {
      std::ifstream in(file == "-" ? "/dev/stdin" : *file, std::ios::binary);
      if (!in) fail(ErrorCode::InvalidInput, "Cannot open {}", *file);
      statements.emplace(std::istreambuf_iterator<char>(in), std::istreambuf_iterator<char>());
    }
    int results = 0;
    Connection(common.settings).run_script(statements.value_or(""), [&](BatchStream rows) {
      if (++results > 1 && !common.output.path.empty())
        fail(ErrorCode::InvalidArgument, "{} can hold only the first query's result",
             common.output.path);
      common.output.write(std::move(rows), common.settings);
    });
  }
};

struct Describe {
  TableChoice table;

  void add_to(CLI::App& command, Common& common) {
    table.add_to(command);
    add_output_options(command, common.output);
  }

  void run(const Common& common) const {
    const Table opened = table.open(common.settings);
    if (common.output.path.empty() && common.output.chosen_format() == "table")
      return fmt::print("{}", detail_text(opened));
    common.output.write(detail_row(opened), common.settings);
  }
};

struct History {
  TableChoice table;
  std::optional<int64_t> limit;

  void add_to(CLI::App& command, Common& common) {
    table.add_to(command);
    command.add_option("--limit", limit, "Only the newest so many commits")->type_name("N");
    add_output_options(command, common.output);
  }

  void run(const Common& common) const {
    common.output.write(history_rows(table.open(common.settings), limit), common.settings);
  }
};

template <class Command>
void add(CLI::App& app, Common& common, const std::string& name, const std::string& summary) {
  const auto arguments = std::make_shared<Command>();
  CLI::App& command = *app.add_subcommand(name, summary);
  arguments->add_to(command, common);
  command.callback([arguments, &common] { arguments->run(common); });
}

}  // namespace

int parse_and_run(std::vector<std::string> arguments) {
  Common common;
  CLI::App app("Deltaic creates, reads and queries Delta Lake tables.", "deltaic");
  app.fallthrough()->require_subcommand(1);
  app.set_version_flag("--version", fmt::format("deltaic {}", version()));
  app.add_option("--threads", common.settings.threads, "By default all cores")->type_name("N");
  app.add_option_function<std::string>(
         "--memory-limit",
         [&](const std::string& size) { common.settings.memory_limit = parse_byte_size(size); },
         "Such as 2GB; by default half the memory")
      ->type_name("SIZE");
  add<Import>(app, common, "import", "Write CSV, Parquet or JSON-lines files to a table");
  add<Read>(app, common, "read", "Print or export the rows of a table, at any version");
  add<Sql>(app, common, "sql", "Query tables and files with SQL");
  add<Describe>(app, common, "describe", "Show a table's schema, size and properties");
  add<History>(app, common, "history", "List a table's commits, newest first");
  if (arguments.empty()) {
    fmt::print(stderr, "{}", app.help());
    return kWrongCall;
  }
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongCall;
  }
  return 0;
}

}  // namespace deltaic
