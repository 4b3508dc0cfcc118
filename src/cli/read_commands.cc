#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <cmath>
#include <fstream>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "api/table_access.h"
#include "base/fail.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/describe.h"
#include "sql/reports.h"

namespace deltaic {
namespace {

struct Read {
  TableChoice table;
  std::vector<std::string> columns;
  ScanOptions scan;

  void add_to(CLI::App& command, Common& common) {
    table.add_to(command);
    add_list_option(command, "--columns", columns, "Only these columns");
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
    common.output.write(table.open(common).scan(scan), common.settings);
  }
};

struct Changes {
  TableChoice table;
  std::string from;
  std::optional<std::string> to;
  bool follows = false;

  void add_to(CLI::App& command, Common& common) {
    table.add_to(command, false);
    command.add_option("--from", from, "The first version, or a time")->required()->type_name("N");
    auto* last =
        command.add_option("--to", to, "The last version, or a time; by default the latest")
            ->type_name("N");
    command.add_flag("--follow", follows, "Go on printing commits as they arrive")->excludes(last);
    add_output_options(command, common.output);
    command.footer("To resume, start after the last _commit_version that was handled in full.");
  }

  void run(const Common& common) const {
    Table latest = table.open(common);
    FeedRange range{
        parse_number<int64_t>(from), parse_number<int64_t>(to.value_or("")), {}, {}, follows};
    if (!range.first_version) range.first_time = from;
    if (to && !range.last_version) range.last_time = to;
    const ScanOptions scan{.string_views = common.output.chosen_format() != "arrow"};
    if (!follows) return common.output.write(latest.changes(range, scan), common.settings);

    if (!common.output.path.empty() || common.output.format == "parquet" ||
        common.output.format == "arrow")
      fail(ErrorCode::InvalidArgument, "--follow prints CSV or JSON to standard output");
    int64_t next = std::max(latest.version() + 1, range.first_version.value_or(0));
    // A start in the future is read when it comes.
    if (next == range.first_version) range.first_version = std::numeric_limits<int64_t>::max();
    if (range.first_version <= latest.version()) range.last_version = latest.version();
    const auto rows = std::make_shared<BatchStream>(latest.changes(range));
    const auto schema = rows->schema();
    const auto follow = [&, rows] {
      Batch batch = rows->next();
      for (; !batch; batch = rows->next(), ++next) {
        if (latest.wait_for(next, HUGE_VAL)) *rows = latest.changes({next, next});
        if (!rows->schema()->Equals(*schema))
          fail(ErrorCode::SchemaMismatch,
               "The columns changed at version {0}. Go on with --from {0}", next);
      }
      return batch;
    };
    Output{common.output.format == "table" || common.output.format.empty() ? "csv"
                                                                           : common.output.format}
        .write({schema, follow}, common.settings);
  }
};

struct Sql {
  std::optional<std::string> statements;
  std::optional<std::string> file;

  void add_to(CLI::App& command, Common& common) {
    auto* text = command.add_option("STATEMENTS", statements,
                                    "Statements in Spark's dialect, separated by semicolons");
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
    const std::string format = common.output.chosen_format();
    const bool holds_one = !common.output.path.empty() || format == "parquet" || format == "arrow";
    int results = 0;
    common.connect().run_script(statements.value_or(""), [&](BatchStream rows) {
      if (++results > 1 && holds_one)
        fail(ErrorCode::InvalidArgument, "{} can hold only the first query's result",
             common.output.path.empty() ? "The format " + format : common.output.path);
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
    const Table opened = table.open(common);
    if (common.output.path.empty() && common.output.chosen_format() == "table")
      return fmt::print("{}", detail_text(opened, table.name));
    common.output.write(detail_row(*TableAccess::snapshot(opened), {}, true), common.settings);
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
    Batch rows = history_rows(*TableAccess::snapshot(table.open(common)), limit);
    if (common.output.chosen_format() == "table") {
      std::vector<int> shown;
      for (const char* name :
           {"version", "timestamp", "operation", "operationParameters", "operationMetrics"})
        shown.push_back(rows->schema()->GetFieldIndex(name));
      rows = unwrap(rows->SelectColumns(shown));
    }
    common.output.write(rows, common.settings);
  }
};

}  // namespace

void add_read_commands(CLI::App& app, Common& common) {
  add_command<Read>(app, common, "read", "Print or export the rows of a table, at any version");
  add_command<Changes>(app, common, "changes",
                       "Print the rows that commits inserted, updated and deleted");
  add_command<Sql>(app, common, "sql", "Run SQL on tables and files");
  add_command<Describe>(app, common, "describe", "Show a table's schema, properties and health");
  add_command<History>(app, common, "history", "List a table's commits, newest first");
}

}  // namespace deltaic
