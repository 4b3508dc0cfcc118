#include "sql/statements.h"

#include "engine/query.h"
#include "ops/rerun.h"
#include "protocol/arrow_types.h"

namespace deltaic {
namespace {

Statement parse_query_statement(Parser& parser) {
  Tokens& tokens = parser.tokens();
  if (tokens.accept("EXPLAIN")) {
    if (tokens.at_any({"EXTENDED", "FORMATTED"})) tokens.take();
    return [query = parser.query()](Execution& run) -> BatchStream {
      return make_prose(
          "plan", explain_query(query, run.session.dialect, run.resolver(), run.session.settings));
    };
  }
  if (auto table = parser.description()) {
    return [table = *std::move(table)](Execution& run) {
      const SourcePtr source = run.resolve(table).source;
      return stream_source(*source,
                           {.columns = all_columns(source->schema()), .layout = Layout::Offsets},
                           run.session.settings);
    };
  }
  if (!parser.at_query() && !tokens.at("(")) return {};
  return [query = parser.query()](Execution& run) { return run.query(query); };
}

Statement parse_statement(Parser& parser) {
  for (const auto parse :
       {parse_query_statement, parse_create_table, parse_insert, parse_change_rows,
        parse_names_statement, parse_show, parse_alter_table, parse_upkeep}) {
    if (Statement statement = parse(parser)) return statement;
  }
  parser.tokens().expected("a statement that is supported");
}

}  // namespace

std::vector<Statement> parse_script(std::string_view script, Dialect dialect, Arguments arguments) {
  Parser parser(script, dialect, std::move(arguments));
  Tokens& tokens = parser.tokens();
  std::vector<Statement> statements;
  for (bool more = true; more; more = tokens.accept(";")) {
    if (!tokens.at_end() && !tokens.at(";")) statements.push_back(parse_statement(parser));
  }
  parser.finish();
  return statements;
}

BatchStream execute(const Statement& statement, Session& session) {
  return rerun_on_conflict({}, [&](bool) {
    Execution run(session);
    try {
      return statement(run);
    } catch (const LostRace& conflict) {
      if (run.may_rerun) throw;
      throw Error(conflict.code(), conflict.what());
    }
  });
}

}  // namespace deltaic
