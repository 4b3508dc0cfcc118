#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "api/table_access.h"
#include "base/fail.h"
#include "cli/command.h"
#include "cli/reports.h"
#include "sql/reports.h"
#include <arrow/type.h>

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
    int results = 0;
    common.connect().run_script(statements.value_or(""), [&](BatchStream rows) {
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
    const Table opened = table.open(common);
    if (common.output.path.empty() && common.output.chosen_format() == "table")
      return fmt::print("{}", detail_text(opened));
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
  add_command<Sql>(app, common, "sql", "Run SQL on tables and files");
  add_command<Describe>(app, common, "describe", "Show a table's schema, size and properties");
  add_command<History>(app, common, "history", "List a table's commits, newest first");
}

}  // namespace deltaic
