#include <algorithm>
#include <array>
#include <utility>

#include "base/fail.h"
#include "base/limits.h"
#include "base/stack.h"
#include "base/text.h"
#include "engine/parser.h"
#include "engine/shorthands.h"

namespace deltaic {
namespace {

constexpr int kMaxDepth = 250;

/// Copies may add so many times the text's own size, and a megabyte.
constexpr size_t kMostGrowth = 16;

/// Binary operators, from the loosest to the tightest.
constexpr std::array<std::string_view, 5> kOperatorLevels = {"|", "^", "&", "+ - ||", "* / % DIV"};

Expr located(Expr expr, const Token& token) {
  if (expr.line == 0) {
    expr.line = token.line;
    expr.position = token.position;
  }
  return expr;
}

/// Unlike a braced list, this moves the operands.
template <class... Operands>
Expr make_call(std::string name, Operands&&... operands) {
  Expr expr = Expr::call(std::move(name), {});
  (expr.args.push_back(std::forward<Operands>(operands)), ...);
  return expr;
}

Expr cast(std::string name, Expr operand, DataType type) {
  Expr expr = make_call(std::move(name), std::move(operand));
  expr.kind = Expr::Kind::Cast;
  expr.literal.type = std::move(type);
  return expr;
}

Expr text(std::string value) { return Expr::constant({{TypeId::String}, std::move(value)}); }

}  // namespace

Parser::Parser(std::string_view sql, Dialect dialect, Arguments arguments)
    : tokens_(sql, dialect), dialect_(dialect), arguments_(std::move(arguments)) {}

Parser::Chain::Chain(Parser& parser)
    : parser_(parser), deepest_before_(std::exchange(parser.deepest_, parser.depth_)) {}

Parser::Chain::~Chain() { parser_.deepest_ = std::max(parser_.deepest_, deepest_before_); }

void Parser::reach(int depth) {
  deepest_ = std::max(deepest_, depth);
  if (depth <= kMaxDepth) return;
  const Token& token = tokens_.peek();
  fail_at(token.line, token.position,
          fmt::format("The statement nests more than {} levels deep", kMaxDepth));
}

void Parser::repeat(size_t bytes, size_t times) {
  repeated_bytes_ += bytes * times;
  const Token& token = tokens_.peek();
  if (repeated_bytes_ > kMegabyte + (kMostGrowth * token.begin))
    fail_at(token.line, token.position, "The expression is too complex");
}

void Parser::finish() {
  if (!tokens_.at_end()) tokens_.expected("the end of the statement");
  if (arguments_used_ < arguments_.positional.size()) {
    fail(ErrorCode::InvalidArgument, "{} parameters were given, but the SQL uses {}",
         arguments_.positional.size(), arguments_used_);
  }
}

Expr parse_expression(std::string_view sql, Dialect dialect) {
  Parser parser(sql, dialect);
  Expr expr = parser.expression();
  parser.finish();
  return expr;
}

std::string Parser::name() {
  const Token& token = tokens_.peek();
  if (token.kind != Token::Kind::Word && token.kind != Token::Kind::QuotedName)
    tokens_.expected("a name");
  return tokens_.take().text;
}

std::vector<std::string> Parser::names_in_parentheses() {
  tokens_.expect("(");
  auto names = list_of([&] { return name(); });
  tokens_.expect(")");
  return names;
}

std::vector<Expr> Parser::expressions() {
  return list_of([&] { return expression(); });
}

std::vector<Expr> Parser::expressions_in_parentheses() {
  tokens_.expect("(");
  auto list = tokens_.at(")") ? std::vector<Expr>() : expressions();
  tokens_.expect(")");
  return list;
}

Expr Parser::expression() {
  const Nesting nesting(*this);
  return connected("OR");
}

Expr Parser::connected(std::string_view keyword) {
  const Token& first = tokens_.peek();
  std::vector<Expr> operands;
  for (bool more = true; more; more = tokens_.accept(keyword)) {
    operands.push_back(keyword == "OR" ? connected("AND") : negation());
  }
  return located(operands.size() == 1 ? std::move(operands[0])
                                      : Expr::call(to_lower(keyword), std::move(operands)),
                 first);
}

Expr Parser::negation() {
  if (is_stack_low()) return on_fresh_stack([&] { return negation(); });
  if (!tokens_.accept("NOT") && !tokens_.accept("!")) return predicate();
  const Nesting nesting(*this);
  return make_call("not", negation());
}

Expr Parser::predicate() {
  const size_t start = expanded_size();
  Chain chain(*this);
  for (Expr left = binary(0);; chain.link()) {
    const Token& token = tokens_.peek();
    if (tokens_.at_any({"=", "==", "<>", "!=", "<", "<=", ">", ">=", "<=>"})) {
      std::string op = tokens_.take().text;
      if (op == "==" || op == "<>") op = op == "==" ? "=" : "!=";
      left = located(make_call(op, std::move(left), binary(0)), token);
      continue;
    }
    if (tokens_.accept("IS")) {
      bool negated = tokens_.accept("NOT");
      if (tokens_.accept("DISTINCT FROM")) {
        left = make_call("<=>", std::move(left), binary(0));
        negated = !negated;
      } else if (tokens_.accept("NULL") || tokens_.accept("UNKNOWN")) {
        left = make_call("isnull", std::move(left));
      } else if (tokens_.at_any({"TRUE", "FALSE"})) {
        left = make_call("is " + to_lower(tokens_.take().text), std::move(left));
      } else {
        tokens_.expected("NULL, TRUE, FALSE or DISTINCT FROM");
      }
      if (negated) left = make_call("not", located(std::move(left), token));
      continue;
    }
    const bool negated = tokens_.at_any({"IN", "BETWEEN", "LIKE", "ILIKE", "RLIKE", "REGEXP"}, 1) &&
                         tokens_.accept("NOT");
    auto test = negatable_test(left, expanded_size() - start);
    if (!test) return left;
    left = located(*std::move(test), token);
    // NOT LIKE ANY negates each pattern's test.
    const bool is_quantified = left.name == "and" || left.name == "or";
    for (Expr& part : is_quantified ? std::span(left.args) : std::span(&left, 1)) {
      if (negated) part = make_call("not", std::move(part));
    }
  }
}

std::optional<Expr> Parser::negatable_test(Expr& operand, size_t operand_bytes) {
  if (tokens_.accept("BETWEEN")) {
    Expr low = binary(0);
    tokens_.expect("AND");
    return make_call("between", std::move(operand), std::move(low), binary(0));
  }
  if (tokens_.accept("IN")) {
    Expr test = make_call("in", std::move(operand));
    if (at_query(1)) {
      test.kind = Expr::Kind::Subquery;
      test.query = query_in_parentheses();
      if (test.args[0].name == "struct" && !test.args[0].args.empty())
        test.args = std::vector(std::move(test.args[0].args));
    } else {
      std::ranges::move(expressions_in_parentheses(), std::back_inserter(test.args));
    }
    return test;
  }
  if (tokens_.at_any({"LIKE", "ILIKE"})) {
    const std::string op = to_lower(tokens_.take().text);
    if (tokens_.at_any({"ANY", "SOME", "ALL"}) && tokens_.at("(", 1)) {
      Expr tests = make_call(equals_ignoring_case(tokens_.take().text, "all") ? "and" : "or");
      if (tokens_.at(")", 1)) tokens_.expected("at least one pattern");
      std::vector<Expr> patterns = expressions_in_parentheses();
      repeat(operand_bytes, patterns.size() - 1);
      for (Expr& pattern : patterns)
        tests.args.push_back(make_call(op, operand, std::move(pattern)));
      return tests;
    }
    Expr test = make_call(op, std::move(operand), binary(0));
    if (tokens_.accept("ESCAPE")) test.args.push_back(binary(0));
    return test;
  }
  if (tokens_.accept("RLIKE") || tokens_.accept("REGEXP"))
    return make_call("rlike", std::move(operand), binary(0));
  return std::nullopt;
}

Expr Parser::binary(size_t level) {
  if (level == kOperatorLevels.size()) return unary();
  Chain chain(*this);
  Expr left = binary(level + 1);
  const auto operators = split(kOperatorLevels[level], ' ');
  for (; std::ranges::any_of(operators, [&](auto op) { return tokens_.at(op); }); chain.link()) {
    const Token& op = tokens_.take();
    left = located(make_call(to_lower(op.text), std::move(left), binary(level + 1)), op);
  }
  return left;
}

Expr Parser::unary() {
  if (is_stack_low()) return on_fresh_stack([&] { return unary(); });
  const Token& first = tokens_.peek();
  if (tokens_.at_any({"+", "~"}) ||
      (tokens_.at("-") && tokens_.peek(1).kind != Token::Kind::Number)) {
    const Nesting nesting(*this);
    const std::string& sign = tokens_.take().text;
    if (sign == "+") return unary();
    return located(make_call(sign == "-" ? "negative" : sign, unary()), first);
  }
  Chain chain(*this);
  for (Expr expr = located(primary(), first);; chain.link()) {
    const Token& token = tokens_.peek();
    if (tokens_.accept("[")) {
      expr = located(make_call("[]", std::move(expr), expression()), token);
      tokens_.expect("]");
    } else if (tokens_.accept(".")) {
      expr = located(make_call(".", std::move(expr), text(name())), token);
    } else if (tokens_.accept("::")) {
      expr = located(cast("cast", std::move(expr), type()), token);
    } else {
      return expr;
    }
  }
}

Expr Parser::primary() {
  if (auto value = literal()) return Expr::constant(*std::move(value));
  if (tokens_.at("(")) return parenthesized();
  if (tokens_.accept("CASE")) return case_expression();
  const Token::Kind after = tokens_.peek(1).kind;
  if ((after == Token::Kind::String || after == Token::Kind::Number || tokens_.at("-", 1)) &&
      tokens_.accept("INTERVAL")) {
    return interval();
  }
  if (at_query(2) && tokens_.at("(", 1) && tokens_.accept("EXISTS")) {
    return {.kind = Expr::Kind::Subquery, .name = "exists", .query = query_in_parentheses()};
  }
  if (tokens_.at_any({"SELECT", "FROM", "WHERE", "AND", "OR", "THEN", "WHEN", "ELSE", "UNION"}))
    tokens_.expected("an expression");
  if (tokens_.peek().kind == Token::Kind::Word && tokens_.at("(", 1)) {
    const Token& first = tokens_.peek();
    const size_t start = expanded_size();
    Expr expr = located(call(), first);
    repeat(expanded_size() - start, extra_copies_in_shorthand(expr));
    return expand_shorthand(std::move(expr));
  }
  if (tokens_.at_any({"CURRENT_DATE", "CURRENT_TIMESTAMP"}))
    return make_call(to_lower(tokens_.take().text));
  return column_or_star();
}

Expr Parser::parenthesized() {
  if (at_query(1))
    return {.kind = Expr::Kind::Subquery, .name = "scalar", .query = query_in_parentheses()};
  std::vector<Expr> items = expressions_in_parentheses();
  return items.size() == 1 ? std::move(items[0]) : Expr::call("struct", std::move(items));
}

Expr Parser::case_expression() {
  const bool has_operand = !tokens_.at("WHEN");
  Expr expr = has_operand ? make_call("case of", expression()) : make_call("case when");
  tokens_.expect("WHEN");
  for (bool more = true; more; more = tokens_.accept("WHEN")) {
    expr.args.push_back(expression());
    tokens_.expect("THEN");
    expr.args.push_back(expression());
  }
  expr.args.push_back(tokens_.accept("ELSE") ? expression() : Expr());
  tokens_.expect("END");
  return expr;
}

Expr Parser::column_or_star() {
  Expr expr{.kind = Expr::Kind::Column};
  for (bool more = true; more; more = tokens_.accept(".")) {
    if (tokens_.accept("*")) {
      expr.kind = Expr::Kind::Star;
      if (!at_query(2) && tokens_.at("(", 1) && tokens_.accept("EXCEPT"))
        expr.args = expressions_in_parentheses();
      break;
    }
    if (tokens_.peek().kind == Token::Kind::Symbol || tokens_.at_end())
      tokens_.expected("an expression");
    expr.names.push_back(name());
  }
  return expr;
}

Expr Parser::call() {
  const std::string function = to_lower(name());
  tokens_.expect("(");
  Expr expr = call_with_keywords(function).value_or(make_call(function));
  if (expr.args.empty() && !tokens_.at(")")) {
    expr.distinct = tokens_.accept("DISTINCT");
    tokens_.accept("ALL");
    expr.args = list_of([&] {
      Expr value = argument();
      if (function == "struct") expr.names.push_back(tokens_.accept("AS") ? name() : "");
      return value;
    });
    // The standard's SUBSTRING(text FROM start FOR length).
    while (function.starts_with("substr") && (tokens_.accept("FROM") || tokens_.accept("FOR")))
      expr.args.push_back(expression());
  }
  expr.ignore_nulls = tokens_.accept("IGNORE NULLS");
  tokens_.expect(")");
  if (tokens_.accept("FILTER ( WHERE")) {
    expr.filter = std::make_shared<Expr>(expression());
    tokens_.expect(")");
  }
  if (!tokens_.accept("RESPECT NULLS")) expr.ignore_nulls |= tokens_.accept("IGNORE NULLS");
  if (tokens_.accept("OVER")) expr.window = std::make_shared<Window>(window());
  return expr;
}

std::optional<Expr> Parser::call_with_keywords(const std::string& function) {
  if (function == "cast" || function == "try_cast") {
    Expr operand = expression();
    tokens_.expect("AS");
    return cast(function, std::move(operand), type());
  }
  if (function == "extract" || function == "date_part") {
    const Token& field = tokens_.take();
    tokens_.expect(function == "extract" ? "FROM" : ",");
    return make_call("extract " + to_lower(field.text), expression());
  }
  const bool adds = function == "timestampadd" || function == "dateadd" || function == "date_add";
  if ((adds || function == "timestampdiff" || function == "datediff" || function == "date_diff") &&
      tokens_.at(",", 1)) {
    std::vector<Expr> args = expressions();
    if (args.size() != 3 || args[0].kind != Expr::Kind::Column)
      return Expr::call(function == "dateadd" ? "date_add" : function, std::move(args));
    args[0] = text(args[0].names[0]);
    return Expr::call(adds ? "timestampadd" : "timestampdiff", std::move(args));
  }
  if (function == "position" && !tokens_.at(",", 1)) {
    const Nesting nesting(*this);
    Expr wanted = binary(0);
    if (!tokens_.accept(",")) tokens_.expect("IN");
    return make_call("instr", expression(), std::move(wanted));
  }
  if (function == "trim" &&
      (tokens_.at_any({"BOTH", "LEADING", "TRAILING"}) || tokens_.at("FROM", 1))) {
    std::string side = tokens_.accept("LEADING") ? "trim leading" : "btrim";
    if (tokens_.accept("TRAILING")) side = "trim trailing";
    tokens_.accept("BOTH");
    Expr characters = tokens_.at("FROM") ? text(" ") : expression();
    tokens_.expect("FROM");
    return make_call(side, expression(), std::move(characters));
  }
  return std::nullopt;
}

Expr Parser::argument() {
  const bool pair =
      tokens_.at("(") && tokens_.at(",", 2) && tokens_.at(")", 4) && tokens_.at("->", 5);
  if (!pair && !tokens_.at("->", 1)) return expression();
  Expr lambda{.kind = Expr::Kind::Lambda,
              .names = pair ? names_in_parentheses() : std::vector{name()}};
  tokens_.expect("->");
  lambda.args.push_back(expression());
  return lambda;
}

Window Parser::window() {
  if (!tokens_.accept("(")) return {.base = name()};
  const Nesting nesting(*this);
  Window window;
  if (!tokens_.at_any({"PARTITION", "ORDER", "ROWS", "RANGE", ")"})) window.base = name();
  if (tokens_.accept("PARTITION BY")) window.partition_by = expressions();
  if (tokens_.accept("ORDER BY")) window.order_by = sort_keys();
  const auto bound = [&]() -> Window::Bound {
    for (const char* keywords : {"UNBOUNDED PRECEDING", "UNBOUNDED FOLLOWING", "CURRENT ROW"}) {
      if (tokens_.accept(keywords)) return {{}, keywords};
    }
    Expr offset = binary(0);
    if (!tokens_.at_any({"PRECEDING", "FOLLOWING"})) tokens_.expected("PRECEDING or FOLLOWING");
    return {std::move(offset), to_upper(tokens_.take().text)};
  };
  if (tokens_.at_any({"ROWS", "RANGE"})) {
    window.frame_unit = to_upper(tokens_.take().text);
    const bool between = tokens_.accept("BETWEEN");
    window.frame.push_back(bound());
    if (between) tokens_.expect("AND");
    window.frame.push_back(between ? bound() : Window::Bound{{}, "CURRENT ROW"});
  }
  tokens_.expect(")");
  return window;
}

std::vector<SortKey> Parser::sort_keys() {
  return list_of([&] {
    SortKey key{expression()};
    key.descending = !tokens_.accept("ASC") && tokens_.accept("DESC");
    // Spark sorts nulls lowest, and `deltalake` highest.
    key.nulls_first = key.descending != (dialect_ == Dialect::Spark);
    if (tokens_.accept("NULLS FIRST")) key.nulls_first = true;
    if (tokens_.accept("NULLS LAST")) key.nulls_first = false;
    return key;
  });
}

}  // namespace deltaic
