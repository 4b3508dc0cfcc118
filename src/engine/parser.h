#pragma once

#include "engine/syntax.h"
#include "engine/tokens.h"

namespace deltaic {

/// The values of `?` and `:name`. They enter the tree as literals, and are never read as SQL.
struct Arguments {
  std::vector<Literal> positional;
  std::map<std::string, Literal> named;
};

DataType without_lengths(DataType type);

/// A recursive-descent parser of both dialects. Expressions are in parse_expression.cc, literals
/// and types in parse_literal.cc, and queries in parse_query.cc.
class Parser {
 public:
  /// The text must outlive the parser.
  Parser(std::string_view sql, Dialect dialect, Arguments arguments = {});

  [[nodiscard]] Tokens& tokens() { return tokens_; }

  [[nodiscard]] bool at_query(size_t ahead = 0) const;
  Query query();
  Expr expression();
  /// An expression without comparisons or logic at its top.
  Expr operand() { return binary(0); }
  DataType type() { return without_lengths(declared_type()); }
  TableName table_name();
  /// Takes VERSION AS OF or TIMESTAMP AS OF, if it is next.
  void time_travel(TableName& table);

  /// The lengths of CHAR and VARCHAR are kept as the string's precision. CHAR has the scale 1.
  DataType declared_type();
  std::vector<std::string> dotted_name();
  std::string alias();
  Relation relation();
  Literal required_literal(std::string_view what);

  /// Takes DESCRIBE, its options and a table, if they are next.
  std::optional<TableName> description();

  template <class Parse>
  auto list_of(Parse parse) {
    std::vector<decltype(parse())> items;
    for (bool more = true; more; more = tokens_.accept(",")) items.push_back(parse());
    return items;
  }

  std::string name();
  std::vector<std::string> names_in_parentheses();

  /// Throws unless the text has ended and every positional argument was used.
  void finish();

 private:
  // These two bound the height of the tree, and so the stack of everything that walks it.

  /// One level further down, while it lasts.
  class Nesting {
   public:
    explicit Nesting(Parser& parser) : parser_(parser) { parser.reach(++parser.depth_); }
    ~Nesting() { --parser_.depth_; }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;

   private:
    Parser& parser_;
  };

  /// Operators that group to the left. Each link pushes down all that was parsed since the start.
  class Chain {
   public:
    explicit Chain(Parser& parser);
    ~Chain();
    Chain(const Chain&) = delete;
    Chain& operator=(const Chain&) = delete;
    void link() { parser_.reach(parser_.deepest_ + 1); }

   private:
    Parser& parser_;
    int deepest_before_;
  };

  void reach(int depth);

  /// How long the text so far would be with its abbreviations written out.
  [[nodiscard]] size_t expanded_size() const { return tokens_.peek().begin + repeated_bytes_; }

  /// Accounts for copies of a part of the tree, which would multiply if they nested.
  void repeat(size_t bytes, size_t times);

  std::vector<Expr> expressions();
  std::vector<Expr> expressions_in_parentheses();
  std::shared_ptr<Query> query_in_parentheses();

  Expr connected(std::string_view keyword);
  Expr negation();
  Expr predicate();
  std::optional<Expr> negatable_test(Expr& operand, size_t operand_bytes);
  Expr binary(size_t level);
  Expr unary();
  Expr primary();
  Expr parenthesized();
  Expr case_expression();
  Expr column_or_star();
  Expr call();
  std::optional<Expr> call_with_keywords(const std::string& function);
  Expr argument();
  Window window();
  std::vector<SortKey> sort_keys();

  std::optional<Literal> literal();
  Literal number(bool negative);
  Literal parameter();
  Expr interval();

  Query set_operation(bool intersections);
  Query query_term();
  Query values();
  Query select();

  SelectItem select_item();
  void group_by(Query& query);
  Relation from_clause();
  /// The joins that follow `first`, up to a comma.
  Relation joins(Relation first);
  TableName change_feed();
  std::string join_keywords();

  Tokens tokens_;
  Dialect dialect_;
  Arguments arguments_;
  size_t arguments_used_ = 0;
  int depth_ = 0;
  int deepest_ = 0;
  size_t repeated_bytes_ = 0;
};

/// Parses a whole text as one expression.
Expr parse_expression(std::string_view sql, Dialect dialect);

/// The parts of a name that a program gives, where backquotes are needed only around a dot.
/// Unquoted text with a slash is a table's path.
std::vector<std::string> parse_name(std::string_view text);

}  // namespace deltaic
