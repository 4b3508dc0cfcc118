#include "deltaic/connection.h"

#include <arrow/array.h>
#include <arrow/scalar.h>

#include "base/fail.h"
#include "base/text.h"
#include "data/convert.h"
#include "data/memory_source.h"
#include "data/table_source.h"
#include "engine/parser.h"
#include "engine/query.h"
#include "sql/path_tables.h"

namespace deltaic {
namespace {

Literal to_literal(const std::shared_ptr<arrow::Scalar>& scalar) {
  if (!scalar) return {};
  const Field field =
      schema_from_arrow(arrow::Schema({arrow::field("parameter", scalar->type)}))[0];
  if (!scalar->is_valid) return {field.type};
  if (!is_scalar(field.type.id))
    fail(ErrorCode::InvalidArgument, "A parameter cannot be {}", to_string(field.type));
  return {field.type,
          value_at(*convert(unwrap(arrow::MakeArrayFromScalar(*scalar, 1)), field, {}), 0)};
}

std::vector<Query> parse_script(std::string_view script, Dialect dialect,
                                const Parameters& parameters) {
  Arguments arguments;
  for (const auto& value : parameters.positional) arguments.positional.push_back(to_literal(value));
  for (const auto& [name, value] : parameters.named) arguments.named[name] = to_literal(value);
  Parser parser(script, dialect, std::move(arguments));
  Tokens& tokens = parser.tokens();
  std::vector<Query> queries;
  for (bool more = true; more; more = tokens.accept(";")) {
    if (tokens.at_end() || tokens.at(";")) continue;
    if (!parser.at_query() && !tokens.at("("))
      tokens.expected("a query, the only kind of statement that is supported");
    queries.push_back(parser.query());
  }
  parser.finish();
  return queries;
}

}  // namespace

struct Connection::State {
  Settings settings;
  Dialect dialect;
  std::mutex mutex;
  std::map<std::string, SourcePtr> registered;

  void add(std::string_view name, SourcePtr source) {
    const std::scoped_lock lock(mutex);
    // The replaced one is released outside the lock, as its rows may belong to another runtime.
    registered[to_lower(name)].swap(source);
  }

  SourcePtr resolve(const TableName& table) {
    if (auto source = open_path_table(table, settings)) return source;
    const std::string name = join(table.parts, ".");
    const std::scoped_lock lock(mutex);
    const auto found = registered.find(to_lower(name));
    if (found == registered.end())
      fail(ErrorCode::TableNotFound, "There is no table '{}'. A path is written delta.`path`",
           name);
    if (table.version || table.timestamp || !table.options.empty()) {
      fail(ErrorCode::InvalidSql,
           "'{}' is registered as fixed rows, so it takes no version or option", name);
    }
    return found->second;
  }

  BatchStream run(const Query& query) {
    // A table that is named twice is read at one version.
    std::map<std::vector<std::string>, SourcePtr> latest;
    return run_query(
        query, dialect,
        [&](const TableName& table) {
          if (table.version || table.timestamp || !table.options.empty()) return resolve(table);
          SourcePtr& source = latest[table.parts];
          if (!source) source = resolve(table);
          return source;
        },
        settings);
  }
};

Connection::Connection(const Settings& settings, Dialect dialect)
    : state_(std::make_shared<State>()) {
  state_->settings = settings;
  state_->dialect = dialect;
}

void Connection::register_table(std::string_view name, const Table& table) {
  state_->add(name, std::make_shared<TableSource>(table.snapshot_));
}

void Connection::register_rows(std::string_view name, BatchStream rows) {
  state_->add(name, make_memory_source(std::move(rows)));
}

BatchStream Connection::sql(std::string_view statement, const Parameters& parameters) const {
  const std::vector<Query> queries = parse_script(statement, state_->dialect, parameters);
  if (queries.size() != 1)
    fail(ErrorCode::InvalidSql, "Expected one statement, but found {}", queries.size());
  return state_->run(queries[0]);
}

void Connection::run_script(std::string_view script,
                            const std::function<void(BatchStream)>& on_result) const {
  for (const Query& query : parse_script(script, state_->dialect, {}))
    on_result(state_->run(query));
}

}  // namespace deltaic
