#include "cli/shell.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <iterator>
#include <set>
#include <string>
#include <vector>

#include "api/text_output.h"
#include "base/text.h"
#include "cli/line_editor.h"
#include "cli/output.h"
#include "cli/signals.h"
#include "engine/tokens.h"
#include "protocol/arrow_types.h"

namespace deltaic {
namespace {

/// Whether the text ends with a semicolon that is in no string or comment.
bool is_complete(const std::string& text) try {
  Tokens tokens(text, Dialect::Spark);
  bool ended = true;
  for (; !tokens.at_end(); tokens.take()) ended = tokens.at(";");
  return ended;
} catch (const Error&) {
  return !is_valid_utf8(text);
}

/// The current schema's tables, and the columns of those that the text mentions.
std::set<std::string> known_names(const Connection& connection, const std::string& text) {
  std::set<std::string> names;
  try {
    const auto add_all = [&](const std::string& sql, int column) {
      BatchStream rows = connection.sql(sql);
      while (const Batch batch = rows.next()) {
        for (int64_t row = 0; row < batch->num_rows(); ++row)
          names.emplace(bytes_at(*batch->column(column), row));
      }
    };
    add_all("SHOW TABLES", 1);
    for (const std::string& table : std::vector(names.begin(), names.end())) {
      if (fold_case(text).find(table) != std::string::npos)
        add_all("DESCRIBE TABLE " + enclose(table, '`'), 0);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // Completion offers what it has found so far.
  }
  std::erase_if(names, [](const std::string& name) { return name.starts_with('#'); });
  return names;
}

}  // namespace

void run_shell(const Connection& connection, const Settings& settings) {
  const auto run = [&](const std::string& script) {
    connection.run_script(script,
                          [&](BatchStream rows) { Output().write(std::move(rows), settings); });
  };
  if (isatty(STDIN_FILENO) == 0) return run({std::istreambuf_iterator<char>(std::cin), {}});

  fmt::print(
      "Deltaic {}, with the warehouse {}\nEnd a statement with a semicolon. Ctrl-D leaves.\n",
      version(), connection.warehouse());
  std::string text;
  LineEditor editor([&](const std::string& line) { return known_names(connection, text + line); });
  while (true) {
    catch_signals();
    try {
      const auto line = editor.read(text.empty() ? "deltaic> " : "      -> ");
      if (!line) return fmt::print("\n");
      const std::string word = to_lower(trim(line->substr(0, line->find(';'))));
      if (text.empty() && (word == "exit" || word == "quit")) return;
      text += *line;
      if (!is_complete(text)) continue;
      if (!trim(text).empty()) editor.remember(std::string(trim(text)));
      run(text);
    } catch (const Error& error) {
      if (is_terminating()) throw;
      print_error(error.code() == ErrorCode::Cancelled ? "\nCancelled" : error.what(), "");
    }
    text.clear();
  }
}

}  // namespace deltaic
