// The SHOW statements.
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "protocol/arrow_types.h"
#include "protocol/clustering.h"
#include "protocol/properties.h"
#include "sql/definitions.h"
#include "sql/statements.h"

namespace deltaic {
namespace {

const DataType kText{TypeId::String};

/// Spark's patterns have `*` for anything, and `|` between alternatives.
bool matches(const std::string& pattern, const std::string& name) {
  return std::ranges::any_of(split(pattern, '|'), [&](std::string_view one) {
    return fnmatch(fold_case(trim(one)).c_str(), name.c_str(), 0) == 0;
  });
}

/// Lists the names that have `level` parts.
Statement parse_listing(Parser& parser, size_t level) {
  Tokens& tokens = parser.tokens();
  const Name parent = tokens.accept("IN") || tokens.accept("FROM") ? parser.dotted_name() : Name();
  const bool has_pattern = tokens.accept("LIKE") || tokens.peek().kind == Token::Kind::String;
  const std::string pattern = has_pattern ? parse_string(parser, "a pattern") : "*";
  return [=](Execution& run) -> BatchStream {
    const FullName scope = run.session.full_name(parent, level - 1);
    const CatalogEntries entries = run.entries(scope);
    if (level > 1) require_entry(entries, scope);
    std::vector<ValueRow> rows;
    for (const auto& [name, entry] : entries) {
      if (name.size() != level || !is_within(name, scope) || !matches(pattern, name.back()))
        continue;
      rows.push_back(level == 3 ? ValueRow{name[1], name[2], Int128{0}} : ValueRow{name.back()});
    }
    if (level < 3) return make_batch({{level == 1 ? "catalog" : "namespace", kText}}, rows);
    for (const std::string& name : run.session.temporary_names()) {
      if (matches(pattern, name)) rows.push_back({"", name, Int128{1}});
    }
    return make_batch(
        {{"namespace", kText}, {"tableName", kText}, {"isTemporary", {TypeId::Boolean}}}, rows);
  };
}

/// With the protocol, as Spark shows them.
Properties shown_properties(const TableDefinition& table) {
  Properties properties = table.properties();
  properties[property::kMinReaderVersion] = std::to_string(table.protocol.min_reader_version);
  properties[property::kMinWriterVersion] = std::to_string(table.protocol.min_writer_version);
  for (const std::string& feature : table.protocol.writer_features.value_or(Name()))
    properties[std::string(property::kFeaturePrefix) + feature] = "supported";
  return properties;
}

Statement parse_show_properties(Parser& parser) {
  const Name name = parser.dotted_name();
  std::optional<std::string> wanted;
  if (parser.tokens().accept("(")) {
    wanted = parse_property_key(parser);
    parser.tokens().expect(")");
  }
  return [=](Execution& run) -> BatchStream {
    std::vector<ValueRow> rows;
    for (const auto& [key, value] : shown_properties(run.snapshot(name)->definition())) {
      if (wanted.value_or(key) == key) rows.push_back({key, value});
    }
    if (wanted && rows.empty()) rows.push_back({*wanted, std::nullopt});
    return make_batch({{"key", kText}, {"value", kText}}, rows);
  };
}

std::string create_sql(Execution& run, const Name& name) {
  const SnapshotPtr snapshot = run.snapshot(name);
  const TableDefinition& table = snapshot->definition();
  const std::string location = snapshot->store()->locate();
  std::vector<std::string> parts;
  for (const Field& field : table.schema)
    parts.push_back(name_sql(field.name) + ' ' + column_sql(field));
  const std::string title =
      is_path(name) ? "delta." + enclose(location, '`') : display_name(run.session.full_name(name));
  std::string sql =
      fmt::format("CREATE TABLE {} (\n  {})\nUSING delta\n", title, join(parts, ",\n  "));
  parts = table.metadata.partition_columns;
  std::ranges::transform(parts, parts.begin(), name_sql);
  if (!parts.empty()) sql += fmt::format("PARTITIONED BY ({})\n", join(parts));
  parts.clear();
  for (const ColumnPath& path : clustering_columns(table, snapshot->markers().domains))
    parts.push_back(display_name(names_at(table.schema, path)));
  if (!parts.empty()) sql += fmt::format("CLUSTER BY ({})\n", join(parts));
  if (table.metadata.description)
    sql += fmt::format("COMMENT {}\n", string_sql(*table.metadata.description));
  if (!is_path(name) && !run.is_managed(name))
    sql += fmt::format("LOCATION {}\n", string_sql(location));
  parts.clear();
  for (const auto& [key, value] : shown_properties(table)) {
    if (!is_bookkeeping(key))
      parts.push_back(fmt::format("{} = {}", string_sql(key), string_sql(value)));
  }
  return fmt::format("{}TBLPROPERTIES (\n  {})\n", sql, join(parts, ",\n  "));
}

BatchStream partitions_of(const Snapshot& snapshot) {
  const TableDefinition& table = snapshot.definition();
  std::set<NullableMap> partitions;
  snapshot.for_each_file(false,
                         [&](AddFile&& file) { partitions.insert(table.partition_of(file)); });
  Schema schema;
  for (const size_t column : table.partition_columns)
    schema.push_back({table.schema[column].name, kText});
  std::vector<ValueRow> rows;
  for (const NullableMap& partition : partitions) {
    rows.emplace_back();
    for (const auto& [name, value] : partition) rows.back().emplace_back(value);
  }
  return make_batch(schema, rows);
}

}  // namespace

Statement parse_show(Parser& parser) {
  Tokens& tokens = parser.tokens();
  if (!tokens.accept("SHOW")) return {};
  if (tokens.accept("CATALOGS")) return parse_listing(parser, 1);
  if (tokens.accept("SCHEMAS") || tokens.accept("DATABASES") || tokens.accept("NAMESPACES"))
    return parse_listing(parser, 2);
  if (tokens.accept("TABLES")) return parse_listing(parser, 3);
  if (tokens.accept("TBLPROPERTIES")) return parse_show_properties(parser);
  if (tokens.accept("PARTITIONS"))
    return [name = parser.dotted_name()](Execution& run) {
      return partitions_of(*run.snapshot(name));
    };
  if (tokens.accept("COLUMNS IN") || tokens.accept("COLUMNS FROM")) {
    return [name = parser.dotted_name()](Execution& run) -> BatchStream {
      std::vector<ValueRow> rows;
      for (const Field& field : run.snapshot(name)->definition().schema)
        rows.push_back({field.name});
      return make_batch({{"col_name", kText}}, rows);
    };
  }
  if (!tokens.accept("CREATE TABLE"))
    tokens.expected(
        "CATALOGS, SCHEMAS, TABLES, COLUMNS, PARTITIONS, TBLPROPERTIES or CREATE TABLE");
  return [name = parser.dotted_name()](Execution& run) -> BatchStream {
    return make_prose("createtab_stmt", create_sql(run, name));
  };
}

}  // namespace deltaic
