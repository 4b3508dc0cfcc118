#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "engine/parser.h"
#include "sql/session.h"

// A statement is parsed into the function that runs it. Each parser takes the statements of its
// file, and gives an empty function if the tokens start another.

namespace deltaic {

/// A statement without a result gives a stream without columns.
using Statement = std::function<BatchStream(Execution&)>;

Statement parse_create_table(Parser& parser);
Statement parse_insert(Parser& parser);
Statement parse_change_rows(Parser& parser);
Statement parse_names_statement(Parser& parser);
Statement parse_show(Parser& parser);
Statement parse_alter_table(Parser& parser);
Statement parse_upkeep(Parser& parser);

/// Parses statements separated by semicolons.
std::vector<Statement> parse_script(std::string_view script, Dialect dialect, Arguments arguments);

/// Runs a statement, again if it loses a race and may.
BatchStream execute(const Statement& statement, Session& session);

}  // namespace deltaic
