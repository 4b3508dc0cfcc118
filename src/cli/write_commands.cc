#include <fmt/format.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/fail.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "deltaic/files.h"
#include "engine/parser.h"
#include "sql/definitions.h"

namespace deltaic {
namespace {

struct Import {
  std::vector<std::string> paths;
  std::string mode = "error";
  std::vector<std::string> partition_by;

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
    add_list_option(command, "--partition-by", partition_by,
                    "Partition a new table by these columns");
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
    add_pairs_option(command, "--property", write.properties,
                     "A property of a new table; may be repeated");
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
    csv_option("--encoding", "encoding", "Such as windows-1252 or utf-16; by default UTF-8");
    csv_option("--skip-rows", "skip_rows", "The number of rows above the header");
    csv_option("--date-order", "date_order", "dmy or mdy, for dates such as 01/02/2024");
    command
        .add_flag_callback(
            "--no-header", [this] { files.header = false; }, "The first row is data")
        ->group("CSV");
    command.footer("Example: deltaic import 'orders/*.csv' ./orders --mode append");
  }

  void run(const Common& common) {
    const std::string table = unambiguous(paths.back());
    const Connection connection = common.connect();
    paths.pop_back();
    write.mode = parse_save_mode(mode);
    if (!partition_by.empty()) write.partition_by = partition_by;

    if (write.schema_mode != SchemaMode::Overwrite && connection.has_table(table))
      files.known_types = connection.table(table).schema();
    ProgressBar bar("Inferring types");
    files.on_note = [&](const std::string& note) { bar.note(note); };
    const WriteResult result = connection.write(
        table, bar.watch(read_files(paths, files, common.settings), "Importing"), write);
    bar.note(result.committed
                 ? fmt::format("Wrote {} row{} to {} as version {}",
                               fmt::group_digits(result.rows_written),
                               result.rows_written == 1 ? "" : "s", table, result.version)
                 : fmt::format("{} exists, and stays at version {}", table, result.version));
  }
};

struct Convert {
  std::string path;
  std::optional<std::string> partitions;
  bool no_statistics = false;

  void add_to(CLI::App& command, Common& /*common*/) {
    command
        .add_option("FOLDER", path, "A folder of Parquet files, perhaps with name=value subfolders")
        ->required();
    command
        .add_option("--partition-by", partitions,
                    "Their columns and types, which are otherwise inferred")
        ->type_name("'A INT, B DATE'");
    command.add_flag("--no-statistics", no_statistics,
                     "Do not copy the files' statistics to the log");
  }

  void run(const Common& common) const {
    ConvertOptions options{.collect_statistics = !no_statistics};
    if (partitions) {
      Parser parser(*partitions, Dialect::Spark);
      options.partitions = parser.list_of([&] { return parse_column(parser, parser.name()); });
      parser.finish();
    }
    ProgressBar bar("Reading footers");
    const WriteResult result = convert_to_delta(path, options, common.settings);
    bar.note(fmt::format("{} is now a Delta table. Files: {}, rows: {}", path,
                         fmt::group_digits(result.files_added),
                         fmt::group_digits(result.rows_written)));
  }
};

}  // namespace

void add_write_commands(CLI::App& app, Common& common) {
  add_command<Import>(app, common, "import", "Write CSV, Parquet or JSON-lines files to a table");
  add_command<Convert>(app, common, "convert", "Make a folder of Parquet files a table, in place");
}

}  // namespace deltaic
