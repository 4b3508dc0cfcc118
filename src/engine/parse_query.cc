#include <set>
#include <utility>

#include "base/stack.h"
#include "base/text.h"
#include "base/url.h"
#include "engine/parser.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

/// The engine's plan has about two steps for each join or set operation.
void link_relation(auto& chain) {
  chain.link();
  chain.link();
}

Relation joined(Relation left, std::string keywords, Relation right) {
  Relation join{.kind = Relation::Kind::Join, .join = std::move(keywords)};
  join.sides.push_back(std::move(left));
  join.sides.push_back(std::move(right));
  return join;
}

Query wrapped(Query::Kind kind, Query operand) {
  Query outer{.kind = kind};
  outer.operands.push_back(std::move(operand));
  return outer;
}

}  // namespace

bool Parser::at_query(size_t ahead) const {
  return tokens_.at_any({"SELECT", "WITH", "VALUES"}, ahead);
}

std::shared_ptr<Query> Parser::query_in_parentheses() {
  tokens_.expect("(");
  auto result = std::make_shared<Query>(query());
  tokens_.expect(")");
  return result;
}

Query Parser::query() {
  if (is_stack_low()) return on_fresh_stack([&] { return query(); });
  const Nesting nesting(*this);
  std::vector<Query::Named> with;
  const bool recursive = tokens_.accept("WITH RECURSIVE");
  if (recursive || tokens_.accept("WITH")) {
    with = list_of([&] {
      Query::Named named{name()};
      if (tokens_.at("(") && !at_query(1)) named.columns = names_in_parentheses();
      tokens_.accept("AS");
      named.query = query_in_parentheses();
      return named;
    });
  }
  Query result = set_operation(false);
  result.with = std::move(with);
  result.recursive = recursive;
  if (tokens_.accept("ORDER BY")) result.order_by = sort_keys();
  if (tokens_.accept("LIMIT") && !tokens_.accept("ALL")) result.limit = expression();
  if (tokens_.accept("OFFSET")) result.offset = expression();
  return result;
}

Query Parser::set_operation(bool intersections) {
  const auto operand = [&] { return intersections ? query_term() : set_operation(true); };
  Chain chain(*this);
  Query left = operand();
  while (intersections ? tokens_.at("INTERSECT") : tokens_.at_any({"UNION", "EXCEPT", "MINUS"})) {
    std::string keywords = tokens_.accept("MINUS") ? "EXCEPT" : to_upper(tokens_.take().text);
    if (!tokens_.accept("DISTINCT") && tokens_.accept("ALL")) keywords += " ALL";
    // A run of unions is one node, since programs write thousands of them.
    if (keywords != left.set_operator || !keywords.starts_with("UNION")) {
      left = wrapped(Query::Kind::SetOperation, std::move(left));
      left.set_operator = std::move(keywords);
      link_relation(chain);
    }
    left.operands.push_back(operand());
  }
  return left;
}

Query Parser::query_term() {
  if (tokens_.at("(")) return wrapped(Query::Kind::Nested, std::move(*query_in_parentheses()));
  if (!tokens_.at("VALUES")) return select();
  Query rows = values();
  Relation table{.kind = Relation::Kind::Subquery, .alias = alias()};
  if (table.alias.empty()) return rows;
  if (tokens_.at("(")) table.columns = names_in_parentheses();
  table.query = std::make_shared<Query>(std::move(rows));
  return {.items = {{{.kind = Expr::Kind::Star}}}, .from = std::move(table)};
}

Query Parser::values() {
  tokens_.expect("VALUES");
  const auto row = [&] {
    return tokens_.at("(") ? expressions_in_parentheses() : std::vector{expression()};
  };
  return {.kind = Query::Kind::Values, .rows = list_of(row)};
}

Query Parser::select() {
  tokens_.expect("SELECT");
  Query result;
  result.distinct = !tokens_.accept("ALL") && tokens_.accept("DISTINCT");
  result.items = list_of([&] { return select_item(); });
  if (tokens_.accept("FROM")) result.from = from_clause();

  if (tokens_.accept("WHERE")) result.where = expression();
  if (tokens_.accept("GROUP BY")) group_by(result);
  if (tokens_.accept("HAVING")) result.having = expression();
  if (tokens_.accept("WINDOW")) {
    result.windows = list_of([&] {
      std::string window_name = name();
      tokens_.expect("AS");
      return std::pair(std::move(window_name), window());
    });
  }
  if (tokens_.accept("QUALIFY")) result.qualify = expression();
  return result;
}

SelectItem Parser::select_item() {
  const Token& first = tokens_.peek();
  SelectItem item{expression()};
  const std::string source = redact_sql(tokens_.text_since(first));
  item.alias = alias();
  if (item.alias.empty() && item.expr.kind != Expr::Kind::Column &&
      item.expr.kind != Expr::Kind::Star)
    item.alias = source;
  return item;
}

void Parser::group_by(Query& query) {
  query.group_by_all = tokens_.accept("ALL");
  if (query.group_by_all) return;
  query.group_by = list_of([&] {
    if (!tokens_.accept("GROUPING SETS (")) return expression();
    Expr sets = Expr::call("grouping sets", list_of([&] {
                             return Expr::call("grouping set", tokens_.at("(")
                                                                   ? expressions_in_parentheses()
                                                                   : std::vector{expression()});
                           }));
    tokens_.expect(")");
    return sets;
  });
  if (tokens_.at_any({"ROLLUP", "CUBE"}, 1) && tokens_.accept("WITH")) {
    query.group_by = {Expr::call(to_lower(tokens_.take().text), query.group_by)};
  }
}

std::string Parser::alias() {
  if (tokens_.accept("AS")) return name();
  const Token::Kind kind = tokens_.peek().kind;
  const bool continues =
      tokens_.at_any({"FROM",  "WHERE",  "GROUP", "HAVING",  "WINDOW", "QUALIFY",   "ORDER",
                      "LIMIT", "OFFSET", "UNION", "EXCEPT",  "MINUS",  "INTERSECT", "JOIN",
                      "INNER", "LEFT",   "RIGHT", "FULL",    "CROSS",  "NATURAL",   "SEMI",
                      "ANTI",  "ON",     "USING", "LATERAL", "SELECT", "SET",       "WHEN"});
  return (kind == Token::Kind::Word && !continues) || kind == Token::Kind::QuotedName ? name() : "";
}

Relation Parser::from_clause() {
  Chain chain(*this);
  for (Relation left = joins(relation());; link_relation(chain)) {
    if (tokens_.accept(",")) {
      // In Spark, a comma binds as tightly as JOIN does.
      left = dialect_ == Dialect::Spark ? joins(joined(std::move(left), "CROSS JOIN", relation()))
                                        : joined(std::move(left), ",", joins(relation()));
    } else if (tokens_.accept("LATERAL VIEW")) {
      const bool outer = tokens_.accept("OUTER");
      Relation view{.kind = Relation::Kind::Function,
                    .expr = primary(),
                    .alias = tokens_.at("AS") ? "" : name()};
      if (tokens_.accept("AS")) view.columns = {name()};
      left = joined(std::move(left), outer ? "LEFT JOIN" : "CROSS JOIN", std::move(view));
    } else {
      return left;
    }
  }
}

std::string Parser::join_keywords() {
  std::string keywords = tokens_.accept("NATURAL") ? "NATURAL " : "";
  if (tokens_.accept("LEFT SEMI") || tokens_.accept("SEMI")) {
    keywords += "SEMI ";
  } else if (tokens_.accept("LEFT ANTI") || tokens_.accept("ANTI")) {
    keywords += "ANTI ";
  } else if (tokens_.at_any({"LEFT", "RIGHT", "FULL", "INNER", "CROSS"})) {
    keywords += to_upper(tokens_.take().text) + ' ';
    tokens_.accept("OUTER");
  }
  if (keywords.empty() && !tokens_.at("JOIN")) return {};
  tokens_.expect("JOIN");
  return keywords + "JOIN";
}

Relation Parser::joins(Relation first) {
  Chain chain(*this);
  for (Relation left = std::move(first);; link_relation(chain)) {
    std::string keywords = join_keywords();
    if (keywords.empty()) return left;
    left = joined(std::move(left), std::move(keywords), relation());
    if (tokens_.accept("ON")) {
      left.expr = expression();
    } else if (tokens_.accept("USING")) {
      left.columns = names_in_parentheses();
    }
  }
}

Relation Parser::relation() {
  if (is_stack_low()) return on_fresh_stack([&] { return relation(); });
  const Nesting nesting(*this);
  tokens_.accept("LATERAL");
  size_t opening = 0;
  while (tokens_.at("(", opening)) ++opening;
  Relation result;
  if (at_query(opening)) {
    result = {.kind = Relation::Kind::Subquery,
              .query = opening > 0
                           ? query_in_parentheses()
                           : std::make_shared<Query>(tokens_.at("VALUES") ? values() : select())};
  } else if (opening == 1 && tokens_.at_any({"DESCRIBE", "DESC"}, 1)) {
    tokens_.take();
    result.table = description().value_or(TableName());
    tokens_.expect(")");
  } else if (tokens_.accept("TABLE_CHANGES (") || tokens_.at("TABLE_CHANGES_BY_PATH")) {
    result.table = change_feed();
  } else if (tokens_.accept("(")) {
    result = joins(relation());
    tokens_.expect(")");
    return result;
  } else if (tokens_.at("(", 1)) {
    result = {.kind = Relation::Kind::Function, .expr = primary()};
  } else {
    result.table = table_name();
  }
  result.alias = alias();
  if (!result.alias.empty() && tokens_.at("(")) result.columns = names_in_parentheses();
  return result;
}

TableName Parser::table_name() {
  TableName table{dotted_name()};
  if (tokens_.at("AS", 2)) tokens_.accept("FOR");
  time_travel(table);

  if (tokens_.accept("WITH (")) {
    for (bool more = true; more; more = tokens_.accept(",")) {
      const std::string key = to_lower(tokens_.take().text);
      tokens_.expect("=");
      const Literal value = required_literal("the option's value");
      table.options[key] = format_value(value.value.value_or(""), value.type);
    }
    tokens_.expect(")");
  }
  return table;
}

std::vector<std::string> Parser::dotted_name() {
  std::vector<std::string> parts;
  for (bool more = true; more; more = tokens_.accept(".")) parts.push_back(name());
  return parts;
}

std::optional<TableName> Parser::description() {
  using enum TableName::Report;
  if (!tokens_.accept("DESCRIBE") && !tokens_.accept("DESC")) return std::nullopt;
  // A table may itself be called history or detail.
  const auto option = [&](std::string_view word) {
    return tokens_.peek(1).kind != Token::Kind::Symbol &&
           tokens_.peek(1).kind != Token::Kind::End && tokens_.accept(word);
  };
  TableName table{.report = option("HISTORY") ? History : Columns};
  if (option("DETAIL")) table.report = Detail;
  option("TABLE");
  if (option("EXTENDED") || option("FORMATTED")) table.report = Extended;
  table.parts = tokens_.peek().kind == Token::Kind::String
                    ? std::vector<std::string>{"delta", tokens_.take().text}
                    : dotted_name();
  if (table.report == History && tokens_.accept("LIMIT"))
    table.options["limit"] = tokens_.take().text;
  return table;
}

TableName Parser::change_feed() {
  const bool by_path = tokens_.accept("TABLE_CHANGES_BY_PATH (");
  const Literal name = required_literal("a table's name in quotes");
  const std::string text = format_value(name.value.value_or(""), name.type);
  TableName table{.parts = by_path ? std::vector<std::string>{"delta", text} : parse_name(text),
                  .report = TableName::Report::Changes};
  tokens_.expect(",");
  table.range.push_back(required_literal("the first version or time"));
  if (tokens_.accept(",")) table.range.push_back(required_literal("the last version or time"));
  tokens_.expect(")");
  return table;
}

std::vector<std::string> parse_name(std::string_view text) {
  if ((text.find('/') != std::string_view::npos ||
       text.find(".share#") != std::string_view::npos) &&
      text.find('`') == std::string_view::npos)
    return {"delta", std::string(text)};
  if (text.find('`') == std::string_view::npos) {
    const auto parts = split(text, '.');
    return {parts.begin(), parts.end()};
  }
  Parser parser(text, Dialect::Spark);
  auto parts = parser.dotted_name();
  parser.finish();
  return parts;
}

void Parser::time_travel(TableName& table) {
  if (tokens_.accept("VERSION AS OF") || tokens_.accept("SYSTEM_VERSION AS OF")) {
    const Token& token = tokens_.peek();
    const Literal version = required_literal("a version");
    table.version = parse_number<int64_t>(format_value(version.value.value_or(""), version.type));
    if (!table.version) fail_at(token.line, token.position, "A version is a whole number");
  } else if (tokens_.accept("TIMESTAMP AS OF") || tokens_.accept("SYSTEM_TIME AS OF")) {
    table.timestamp = required_literal("a timestamp such as '2024-01-31 12:00:00'");
  }
}

}  // namespace deltaic
