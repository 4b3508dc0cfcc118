// The statements that make, drop, rename and choose names, and SET.
#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <vector>

#include "base/fail.h"
#include "base/text.h"
#include "catalog/unity.h"
#include "protocol/arrow_types.h"
#include "sql/definitions.h"
#include "sql/statements.h"

namespace deltaic {
namespace {

/// 1 for a catalog and 2 for a schema, if the word after `verb` is one of them.
size_t accept_level(Tokens& tokens, const std::string& verb) {
  if (tokens.accept(verb + " CATALOG")) return 1;
  return tokens.accept(verb + " SCHEMA") || tokens.accept(verb + " DATABASE") ||
                 tokens.accept(verb + " NAMESPACE")
             ? 2
             : 0;
}

Statement create_namespace(Parser& parser, size_t level) {
  const bool if_missing = parser.tokens().accept("IF NOT EXISTS");
  const Name name = parser.dotted_name();
  const std::string comment =
      parser.tokens().accept("COMMENT") ? parse_string(parser, "a comment") : "";
  return [=](Execution& run) {
    const FullName full = run.session.full_name(name, level);
    if (std::ranges::count(std::array{"delta", "csv", "json", "parquet"}, full.back()) > 0) {
      fail(ErrorCode::InvalidSql,
           "The name '{}' is reserved, for tables that are written as a path", full.back());
    }
    bool is_new = false;
    if (const auto unity = run.unity({full.begin(), full.end() - 1})) {
      is_new = (level == 2 || !run.entries().contains(full)) && unity->create(full, comment);
    } else {
      run.session.catalog.change([&](CatalogEntries& entries) {
        if (level == 2) require_entry(entries, {full[0]});
        is_new = entries.try_emplace(full, CatalogEntry{.comment = comment}).second;
        if (is_new && level == 1) entries[{full[0], "default"}];
      });
    }
    if (!is_new && !if_missing)
      fail(ErrorCode::TableExists, "{} already exists", display_name(full));
    return no_rows();
  };
}

/// The names go first, so that a crash leaves unused files and never a broken table.
void drop(Session& session, const FullName& name, bool if_exists, bool cascades) {
  if (name == FullName{"main"} || name == FullName{"main", "default"})
    fail(ErrorCode::InvalidSql, "{} cannot be dropped", display_name(name));
  std::vector<std::string> managed;
  session.catalog.change([&](CatalogEntries& entries) {
    managed.clear();
    if (!if_exists) require_entry(entries, name);
    std::erase_if(entries, [&](const auto& item) {
      const auto& [other, entry] = item;
      const bool is_inside = is_within(other, name);
      if (is_inside && !cascades && other != FullName{name[0], "default"}) {
        fail(ErrorCode::InvalidSql, "{} still holds {}. Add CASCADE to drop that too",
             display_name(name), display_name(other));
      }
      if ((is_inside || other == name) && entry.managed) managed.push_back(entry.location);
      return is_inside || other == name;
    });
  });
  for (const std::string& location : managed) session.catalog.delete_files(location);
  session.catalog.delete_remains();
}

Statement parse_drop(Parser& parser, size_t level) {
  Tokens& tokens = parser.tokens();
  const bool if_exists = tokens.accept("IF EXISTS");
  const Name name = parser.dotted_name();
  const bool cascades = tokens.accept("CASCADE");
  if (tokens.at_any({"RESTRICT", "PURGE"})) tokens.take();
  return [=](Execution& run) {
    if (level == 3 && run.session.find_temporary(name)) {
      run.session.set_temporary(join(name, "."), std::nullopt);
    } else if (const FullName full = run.session.full_name(name, level);
               const auto unity = run.unity(full)) {
      unity->drop(full, if_exists, cascades);
    } else {
      drop(run.session, full, if_exists, cascades);
    }
    return no_rows();
  };
}

Statement parse_use(Parser& parser, size_t level) {
  return [name = parser.dotted_name(), level](Execution& run) {
    FullName full = run.session.full_name(name, level == 0 ? 2 : level);
    if (level == 0 && name.size() == 1 && !run.entries({full[0]}).contains(full) &&
        run.entries({}).contains({full[1]}))
      full = {full[1]};
    require_entry(run.entries({full[0]}), full);
    if (full.size() == 1) full.emplace_back("default");
    run.session.use(std::move(full));
    return no_rows();
  };
}

Statement parse_create_view(Parser& parser, bool replaces) {
  const std::string name = parser.name();
  const auto columns =
      parser.tokens().at("(") ? parser.names_in_parentheses() : std::vector<std::string>();
  parser.tokens().expect("AS");
  const auto view = std::make_shared<Query>(
      Query{.items = {{{.kind = Expr::Kind::Star}}},
            .from = Relation{.kind = Relation::Kind::Subquery,
                             .query = std::make_shared<Query>(parser.query()),
                             .alias = name,
                             .columns = columns}});
  return [=](Execution& run) {
    if (!replaces && run.session.find_temporary({name}))
      fail(ErrorCode::TableExists, "The temporary view {} already exists", name);
    explain_query(*view, run.session.dialect, run.resolver(), run.session.settings);
    run.session.set_temporary(name, Resolved{.view = view});
    return no_rows();
  };
}

Statement parse_drop_view(Parser& parser) {
  const bool if_exists = parser.tokens().accept("IF EXISTS");
  return [if_exists, name = parser.name()](Execution& run) {
    if (!if_exists && !run.session.find_temporary({name}))
      fail(ErrorCode::TableNotFound, "There is no temporary view {}", name);
    run.session.set_temporary(name, std::nullopt);
    return no_rows();
  };
}

Statement parse_rename(Parser& parser) {
  const Name from = parser.dotted_name();
  parser.tokens().expect("RENAME TO");
  return [from, to = parser.dotted_name()](Execution& run) {
    const FullName source = run.session.full_name(from);
    const FullName target =
        run.session.full_name(to.size() == 1 ? Name{source[0], source[1], to[0]} : to);
    if (const auto unity = run.unity(source) ? run.unity(source) : run.unity(target)) {
      unity->rename(source, target);
      return no_rows();
    }
    run.session.catalog.change([&](CatalogEntries& entries) {
      require_entry(entries, {target[0], target[1]});
      if (!entries.try_emplace(target, require_entry(entries, source)).second)
        fail(ErrorCode::TableExists, "The table {} already exists", display_name(target));
      entries.erase(source);
    });
    return no_rows();
  };
}

Statement parse_set(Parser& parser) {
  struct Switch {
    std::atomic<bool> Session::* member;
    std::string_view on = "true";
    std::string_view off = "false";
  };
  static const std::map<std::string, Switch> kSwitches = {
      {"spark.sql.sources.partitionOverwriteMode",
       {&Session::overwrites_dynamically, "dynamic", "static"}},
      {"spark.databricks.delta.schema.autoMerge.enabled", {&Session::merges_schemas}},
      {"spark.databricks.delta.retentionDurationCheck.enabled", {&Session::checks_retention}},
  };
  Tokens& tokens = parser.tokens();
  const Token& first = tokens.peek();
  const auto found = kSwitches.find(parse_property_key(parser));
  if (found == kSwitches.end())
    fail_at(first.line, first.position,
            fmt::format("The setting {} is not supported", tokens.text_since(first)));
  tokens.expect("=");
  const Switch& setting = found->second;
  const std::string value = to_lower(tokens.peek().text);
  if (value != setting.on && value != setting.off)
    tokens.expected(fmt::format("{} or {}", setting.on, setting.off));
  tokens.take();
  return [member = setting.member, is_on = value == setting.on](Execution& run) {
    run.session.*member = is_on;
    return no_rows();
  };
}

bool at_rename(const Tokens& tokens) {
  size_t after_name = 3;
  while (tokens.at(".", after_name)) after_name += 2;
  return tokens.at("RENAME", after_name) && tokens.at("TO", after_name + 1);
}

}  // namespace

Statement parse_names_statement(Parser& parser) {
  Tokens& tokens = parser.tokens();
  if (const size_t level = accept_level(tokens, "CREATE")) return create_namespace(parser, level);
  if (const size_t level = accept_level(tokens, "DROP")) return parse_drop(parser, level);
  if (const size_t level = accept_level(tokens, "USE"); level != 0 || tokens.accept("USE"))
    return parse_use(parser, level);
  if (tokens.accept("DROP TABLE")) return parse_drop(parser, 3);
  if (tokens.accept("DROP VIEW")) return parse_drop_view(parser);
  if (at_rename(tokens) && tokens.accept("ALTER TABLE")) return parse_rename(parser);
  if (tokens.accept("SET")) return parse_set(parser);
  const bool replaces = tokens.accept("CREATE OR REPLACE");
  if (!replaces && !tokens.accept("CREATE")) return {};
  if (!tokens.accept("TEMP VIEW") && !tokens.accept("TEMPORARY VIEW"))
    tokens.expected("TABLE, SCHEMA, CATALOG or TEMPORARY VIEW");
  return parse_create_view(parser, replaces);
}

}  // namespace deltaic
