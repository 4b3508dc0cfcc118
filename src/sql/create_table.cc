// CREATE TABLE in all its forms, and CONVERT TO DELTA.
#include <memory>
#include <optional>
#include <string>

#include "base/fail.h"
#include "base/json.h"
#include "base/text.h"
#include "ops/clone.h"
#include "ops/convert_to_delta.h"
#include "protocol/arrow_types.h"
#include "protocol/clustering.h"
#include "protocol/properties.h"
#include "protocol/schema_change.h"
#include "protocol/type_widening.h"
#include "sql/definitions.h"
#include "sql/named_write.h"
#include "sql/statements.h"

namespace deltaic {
namespace {

/// SQL holds a variant as the struct that stores it.
Schema with_variants(Schema schema) {
  for (Field& field : schema) {
    field.type.children = with_variants(std::move(field.type.children));
    if (to_string(field.type) == to_string(variant_storage())) field.type = {TypeId::Variant};
  }
  return schema;
}

/// The columns of a table for another, without what is the first one's own history.
Schema fresh_copy(Schema schema) {
  for (Field& field : schema) {
    for (const char* key :
         {kPhysicalNameKey, kColumnIdKey, kNestedIdsKey, kIdentityMarkKey, kTypeChangesKey})
      field.metadata.erase(key);
    field.type.children = fresh_copy(std::move(field.type.children));
  }
  return schema;
}

class CreateTable {
 public:
  CreateTable(Parser& parser, bool replaces, bool must_exist) : must_exist_(must_exist) {
    Tokens& tokens = parser.tokens();
    options_.mode = replaces ? SaveMode::Overwrite : SaveMode::Error;
    if (!replaces && tokens.accept("IF NOT EXISTS")) options_.mode = SaveMode::Ignore;
    name_ = parser.dotted_name();
    if (tokens.accept("LIKE")) like_ = parser.dotted_name();
    shallow_ = tokens.accept("SHALLOW CLONE");
    if (shallow_ || tokens.accept("DEEP CLONE") || tokens.accept("CLONE"))
      cloned_ = parser.table_name();
    if (tokens.at("(") && !parser.at_query(1)) parse_columns(parser);
    while (parse_clause(parser)) {
    }
    if (cloned_ && (like_ || !schema_.empty() || !cluster_by_.empty() || options_.partition_by))
      tokens.expected("only TBLPROPERTIES and LOCATION after CLONE, before this");
    if (like_ && (!schema_.empty() || !cluster_by_.empty() || options_.partition_by))
      tokens.expected("no columns, PARTITIONED BY or CLUSTER BY with LIKE, before this");
    if (cloned_) return;
    if (tokens.accept("AS") || parser.at_query() || tokens.at("(")) {
      if (!schema_.empty() || like_) tokens.expected("either columns or a query, not both");
      query_ = parser.query();
    }
  }

  BatchStream operator()(Execution& run) const {
    run.may_rerun = false;
    if (must_exist_) run.snapshot(name_);
    if (query_) {
      make_table(run, name_, location_, options_.mode,
                 [&](const auto& store, const SnapshotPtr& base) {
                   return write_query(run, store, base);
                 });
    } else if (cloned_) {
      make_table(run, name_, location_, options_.mode,
                 [&](const auto& store, const SnapshotPtr& base) {
                   return clone_table(*run.snapshot(*cloned_), store, base, shallow_, options_);
                 });
    } else if (like_) {
      create_like(run, *run.snapshot(*like_));
    } else {
      create_table(run, name_, location_, schema_, options_, {.cluster_by = cluster_by_});
    }
    return no_rows();
  }

 private:
  void parse_columns(Parser& parser) {
    Tokens& tokens = parser.tokens();
    tokens.expect("(");
    for (bool more = true; more; more = tokens.accept(",")) {
      if (tokens.at("CHECK", 2) && tokens.accept("CONSTRAINT")) {
        const std::string key = std::string(property::kConstraintPrefix) + to_lower(parser.name());
        tokens.expect("CHECK (");
        options_.properties[key] = parse_expression_text(parser);
        tokens.expect(")");
      } else {
        schema_.push_back(parse_column(parser, parser.name()));
      }
    }
    tokens.expect(")");
  }

  bool parse_clause(Parser& parser) {
    Tokens& tokens = parser.tokens();
    if (tokens.accept("USING")) {
      if (!tokens.accept("DELTA")) tokens.expected("DELTA, the only format of a table");
    } else if (tokens.accept("PARTITIONED BY (")) {
      options_.partition_by = parser.list_of([&] {
        std::string column = parser.name();
        if (!tokens.at_any({",", ")"})) schema_.push_back(parse_column(parser, column));
        return column;
      });
      tokens.expect(")");
    } else if (tokens.accept("CLUSTER BY")) {
      cluster_by_ = parse_column_list(parser);
    } else if (tokens.accept("LOCATION")) {
      location_ = parse_string(parser, "a path in quotes");
    } else if (tokens.accept("COMMENT")) {
      options_.description = parse_string(parser, "a comment");
    } else if (tokens.accept("TBLPROPERTIES") || tokens.accept("OPTIONS")) {
      options_.properties.merge(parse_properties(parser));
    } else {
      return false;
    }
    return true;
  }

  WriteResult write_query(Execution& run, const std::shared_ptr<Store>& store,
                          const SnapshotPtr& base) const {
    const bool replaces = options_.mode == SaveMode::Overwrite;
    if (base && !replaces && !is_path(name_)) {
      fail(ErrorCode::TableExists, "A table already exists at {}. Adopt it without AS SELECT",
           store->locate());
    }
    BatchStream rows = run.query(query_.value_or(Query()), ResultLayout::Any);
    const WriteIntent intent{
        .operation = replaces ? "CREATE OR REPLACE TABLE AS SELECT" : "CREATE TABLE AS SELECT",
        .schema = with_variants(all_nullable(schema_from_arrow(*rows.schema()))),
        .cluster_by = cluster_by_,
        .replaces_table = replaces};
    return write(store, base, std::move(rows), options_, run.session.settings, intent);
  }

  void create_like(Execution& run, const Snapshot& snapshot) const {
    const TableDefinition& model = snapshot.definition();
    WriteIntent intent{.protocol = model.protocol};
    for (const ColumnPath& path : clustering_columns(model, snapshot.markers().domains))
      intent.cluster_by.push_back(names_at(model.schema, path));
    WriteOptions options = options_;
    options.properties.insert(model.properties().begin(), model.properties().end());
    std::erase_if(options.properties,
                  [](const auto& entry) { return is_bookkeeping(entry.first); });
    options.partition_by = model.metadata.partition_columns;
    if (!options.description) options.description = model.metadata.description;
    create_table(run, name_, location_, fresh_copy(model.schema), options, intent);
  }

  bool must_exist_;
  Name name_;
  Schema schema_;
  std::vector<Name> cluster_by_;
  WriteOptions options_;
  std::optional<std::string> location_;
  std::optional<Name> like_;
  std::optional<TableName> cloned_;
  bool shallow_ = false;
  std::optional<Query> query_;
};

Statement parse_convert(Parser& parser) {
  Tokens& tokens = parser.tokens();
  tokens.expect("PARQUET .");
  const std::string path = parser.name();
  ConvertOptions options{.collect_statistics = !tokens.accept("NO STATISTICS"),
                         .table = {.mode = SaveMode::Ignore}};
  if (tokens.accept("PARTITIONED BY (")) {
    options.partitions = parser.list_of([&] { return parse_column(parser, parser.name()); });
    tokens.expect(")");
  }
  return [path, options](Execution& run) {
    convert_to_delta(open_store(path, run.session.settings), options, run.session.settings);
    return no_rows();
  };
}

}  // namespace

Statement parse_create_table(Parser& parser) {
  Tokens& tokens = parser.tokens();
  if (tokens.accept("CREATE TABLE") || tokens.accept("CREATE EXTERNAL TABLE"))
    return CreateTable(parser, false, false);
  if (tokens.accept("CREATE OR REPLACE TABLE")) return CreateTable(parser, true, false);
  if (tokens.accept("REPLACE TABLE")) return CreateTable(parser, true, true);
  if (tokens.accept("CONVERT TO DELTA")) return parse_convert(parser);
  return {};
}

}  // namespace deltaic
