#pragma once

// The tree of a parsed query.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "protocol/value.h"

namespace deltaic {

struct Query;
struct Window;

struct Literal {
  DataType type;
  std::optional<Value> value;  ///< Nothing for NULL.
};

struct Expr {
  enum class Kind : uint8_t {
    Literal,
    Column,    ///< `names` holds its dotted parts.
    Star,      ///< `names` holds its qualifier, and `args` the columns left out.
    Call,      ///< A function or an operator, in lower case. `names` are its arguments'.
    Cast,      ///< `name` is "cast" or "try_cast", and `literal.type` the target.
    Subquery,  ///< `name` is "scalar", "exists" or "in".
    Lambda,    ///< `names` holds its parameters.
  };

  static Expr constant(Literal literal) { return {.literal = std::move(literal)}; }
  static Expr column(std::string name) {
    return {.kind = Kind::Column, .names = {std::move(name)}};
  }
  static Expr call(std::string name, std::vector<Expr> args) {
    return {.kind = Kind::Call, .name = std::move(name), .args = std::move(args)};
  }

  Kind kind = Kind::Literal;
  std::string name;
  std::vector<std::string> names;
  std::vector<Expr> args;
  Literal literal;
  bool distinct = false;
  bool ignore_nulls = false;
  std::shared_ptr<Expr> filter;
  std::shared_ptr<Window> window;
  std::shared_ptr<Query> query;
  int line = 0;  ///< Where it starts, for messages.
  int position = 0;
};

struct SortKey {
  Expr expr;
  bool descending = false;
  bool nulls_first = false;
};

struct Window {
  std::string base;  ///< The name of a window that it extends.
  std::vector<Expr> partition_by;
  std::vector<SortKey> order_by;

  struct Bound {
    std::optional<Expr> offset;
    std::string keywords;  ///< Such as "PRECEDING" or "CURRENT ROW".
  };
  std::string frame_unit;  ///< "ROWS", "RANGE" or nothing.
  std::vector<Bound> frame;
};

/// A table by name, or a path with its format: delta.`path`.
struct TableName {
  std::vector<std::string> parts;
  std::optional<int64_t> version;
  std::optional<Literal> timestamp;
  std::map<std::string, std::string> options;

  /// Something about the table that is read in place of its rows.
  enum class Report : uint8_t { None, Columns, Extended, Detail, History, Changes };
  Report report = Report::None;
  std::vector<Literal> range;  ///< The first and last version or time of the changes.
};

struct Relation {
  enum class Kind : uint8_t { Table, Subquery, Function, Join };

  Kind kind = Kind::Table;
  TableName table;
  std::shared_ptr<Query> query;
  std::optional<Expr> expr;  ///< A join's condition, or the function's call.
  std::string join;          ///< Its keywords, such as "LEFT JOIN".
  std::vector<Relation> sides;
  std::string alias;
  std::vector<std::string> columns;  ///< The names after an alias, or after USING.
};

struct SelectItem {
  Expr expr;
  std::string alias;
};

struct Query {
  enum class Kind : uint8_t { Select, Values, SetOperation, Nested };

  struct Named {
    std::string name;
    std::vector<std::string> columns;
    std::shared_ptr<Query> query;
  };

  Kind kind = Kind::Select;
  std::vector<Named> with;
  bool recursive = false;

  bool distinct = false;
  std::vector<SelectItem> items;
  std::optional<Relation> from;
  std::optional<Expr> where;
  std::vector<Expr> group_by;
  bool group_by_all = false;
  std::optional<Expr> having;
  std::vector<std::pair<std::string, Window>> windows;
  std::optional<Expr> qualify;

  std::vector<std::vector<Expr>> rows;

  std::string set_operator;  ///< Its keywords, such as "UNION ALL".
  std::vector<Query> operands;

  std::vector<SortKey> order_by;
  std::optional<Expr> limit;
  std::optional<Expr> offset;
};

}  // namespace deltaic
