// ALTER TABLE, apart from RENAME TO.
#include <functional>
#include <string>
#include <vector>

#include "base/json.h"
#include "ops/alter.h"
#include "ops/drop_feature.h"
#include "sql/definitions.h"
#include "sql/statements.h"

namespace deltaic {
namespace {

struct Change {
  std::string operation;
  std::function<void(TableEdit&)> edit;
};

TableEdit::Place parse_place(Parser& parser) {
  if (parser.tokens().accept("AFTER")) return {.after = parser.name()};
  return {.first = parser.tokens().accept("FIRST")};
}

Change parse_add_columns(Parser& parser) {
  const bool is_enclosed = parser.tokens().accept("(");
  const auto columns = parser.list_of([&] {
    Name parent = parser.dotted_name();
    const Field field = parse_column(parser, parent.back());
    parent.pop_back();
    return std::tuple(parent, field, parse_place(parser));
  });
  if (is_enclosed) parser.tokens().expect(")");
  return {"ADD COLUMNS", [columns](TableEdit& table) {
            for (const auto& [parent, field, place] : columns)
              table.add_column(parent, field, place);
          }};
}

std::function<void(TableEdit&)> parse_column_change(Parser& parser) {
  Tokens& tokens = parser.tokens();
  tokens.accept("COLUMN");
  const Name name = parser.dotted_name();
  if (tokens.accept("SYNC IDENTITY")) return [=](TableEdit& table) { table.sync_identity(name); };
  if (tokens.accept("SET NOT NULL"))
    return [=](TableEdit& table) { table.column(name).nullable = false; };
  if (tokens.accept("DROP NOT NULL"))
    return [=](TableEdit& table) { table.column(name).nullable = true; };
  if (tokens.accept("DROP DEFAULT"))
    return [=](TableEdit& table) { table.column(name).metadata.erase(kDefaultKey); };
  if (const bool is_comment = tokens.accept("COMMENT");
      is_comment || (name.size() == 1 && tokens.accept("SET DEFAULT"))) {
    const std::string text =
        is_comment ? parse_string(parser, "a comment") : parse_expression_text(parser);
    return [=](TableEdit& table) {
      table.column(name).metadata[is_comment ? kCommentKey : kDefaultKey] = to_json_string(text);
    };
  }
  if (tokens.accept("TYPE")) {
    const DataType type = parser.declared_type();
    if (type != without_lengths(type)) tokens.expected("a type without a length, before this");
    return [=](TableEdit& table) {
      table.widen_column(name, type);
      if (type.id == TypeId::String) table.column(name).metadata.erase(kDeclaredTypeKey);
    };
  }
  if (!tokens.at_any({"FIRST", "AFTER"}))
    tokens.expected(
        "TYPE, COMMENT, FIRST, AFTER, SYNC IDENTITY, or SET or DROP of NOT NULL or DEFAULT");
  return [name, place = parse_place(parser)](TableEdit& table) { table.move_column(name, place); };
}

Change parse_property_change(Parser& parser) {
  Tokens& tokens = parser.tokens();
  if (tokens.accept("SET TBLPROPERTIES"))
    return {"SET TBLPROPERTIES", [properties = parse_properties(parser)](TableEdit& table) {
              table.set_properties(properties);
            }};
  if (!tokens.accept("UNSET TBLPROPERTIES"))
    tokens.expected("a change to the table's columns, constraints, properties, clustering or name");
  tokens.accept("IF EXISTS");
  tokens.expect("(");
  const auto keys = parser.list_of([&] { return parse_property_key(parser); });
  tokens.expect(")");
  return {"UNSET TBLPROPERTIES", [keys](TableEdit& table) {
            for (const std::string& key : keys) table.unset_property(key);
          }};
}

Change parse_change(Parser& parser) {
  Tokens& tokens = parser.tokens();
  if (tokens.accept("ADD COLUMNS") || tokens.accept("ADD COLUMN")) return parse_add_columns(parser);
  if (tokens.accept("ALTER") || tokens.accept("CHANGE"))
    return {"CHANGE COLUMN", parse_column_change(parser)};
  if (tokens.accept("RENAME COLUMN")) {
    const Name from = parser.dotted_name();
    tokens.expect("TO");
    return {"RENAME COLUMN",
            [from, to = parser.name()](TableEdit& table) { table.rename_column(from, to); }};
  }
  if (tokens.accept("DROP COLUMNS") || tokens.accept("DROP COLUMN")) {
    return {"DROP COLUMNS", [columns = parse_column_list(parser)](TableEdit& table) {
              for (const Name& column : columns) table.drop_column(column);
            }};
  }
  if (tokens.accept("ADD CONSTRAINT")) {
    const std::string name = parser.name();
    tokens.expect("CHECK (");
    const std::string sql = parse_expression_text(parser);
    tokens.expect(")");
    return {"ADD CONSTRAINT", [=](TableEdit& table) { table.add_constraint(name, sql); }};
  }
  if (tokens.accept("DROP CONSTRAINT")) {
    const bool if_exists = tokens.accept("IF EXISTS");
    return {"DROP CONSTRAINT", [if_exists, name = parser.name()](TableEdit& table) {
              table.drop_constraint(name, if_exists);
            }};
  }
  if (tokens.accept("CLUSTER BY")) {
    return {"CLUSTER BY",
            [columns = tokens.accept("NONE") ? std::vector<Name>() : parse_column_list(parser)](
                TableEdit& table) { table.cluster_by = columns; }};
  }
  return parse_property_change(parser);
}

}  // namespace

Statement parse_alter_table(Parser& parser) {
  const bool is_comment = parser.tokens().accept("COMMENT ON TABLE");
  if (!is_comment && !parser.tokens().accept("ALTER TABLE")) return {};
  const Name name = parser.dotted_name();
  if (is_comment) parser.tokens().expect("IS");
  if (parser.tokens().accept("DROP FEATURE")) {
    const std::string feature = parser.tokens().peek().kind == Token::Kind::String
                                    ? parse_string(parser, "a feature")
                                    : parser.name();
    return [name, feature, truncates = parser.tokens().accept("TRUNCATE HISTORY")](Execution& run) {
      drop_feature(run.snapshot(name), feature, truncates);
      return no_rows();
    };
  }
  const Change change = is_comment
                            ? Change{"SET TBLPROPERTIES",
                                     [text = parse_string(parser, "a comment")](TableEdit& table) {
                                       table.metadata.description = text;
                                     }}
                            : parse_change(parser);
  return [=](Execution& run) {
    alter_table(run.snapshot(name), change.operation, change.edit);
    return no_rows();
  };
}

}  // namespace deltaic
