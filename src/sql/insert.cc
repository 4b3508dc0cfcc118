// INSERT and TRUNCATE.
#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/fail.h"
#include "base/json.h"
#include "base/text.h"
#include "data/convert.h"
#include "engine/evaluate.h"
#include "ops/row_rules.h"
#include "protocol/arrow_types.h"
#include "sql/statements.h"

namespace deltaic {
namespace {

bool is_default(const Expr& expr) {
  return expr.kind == Expr::Kind::Column && expr.names.size() == 1 &&
         equals_ignoring_case(expr.names[0], "default");
}

bool is_text(const Expr& expr) {
  return expr.kind == Expr::Kind::Literal && expr.literal.type.id == TypeId::String;
}

/// VALUES does not mix text with other types, so a default in quotes stays text only beside text.
Expr default_value(const Field& field, bool is_beside_text) {
  Expr value = parse_stored_expression(member_text(field.metadata, kDefaultKey).value_or("NULL"),
                                       {}, "the default", true);
  if (!is_text(value) || is_beside_text || !is_scalar(field.type.id)) return value;
  return {.kind = Expr::Kind::Cast,
          .name = "cast",
          .args = {std::move(value)},
          .literal = {field.type}};
}

class Insert {
 public:
  explicit Insert(Parser& parser) {
    Tokens& tokens = parser.tokens();
    merges_ = tokens.accept("WITH SCHEMA EVOLUTION");
    overwrites_ = tokens.accept("OVERWRITE");
    if (!overwrites_) tokens.expect("INTO");
    tokens.accept("TABLE");
    name_ = parser.dotted_name();
    if (tokens.accept("PARTITION (")) parse_partition(parser);
    if (tokens.at("(") && !parser.at_query(1)) columns_ = parser.names_in_parentheses();
    by_name_ = columns_.empty() && tokens.accept("BY NAME");
    if (!overwrites_ && tokens.accept("REPLACE WHERE")) {
      const Token& first = tokens.peek();
      replaced_ = parser.expression();
      replaced_text_ = tokens.text_since(first);
      overwrites_ = true;
    }
    query_ = parser.query();
  }

  BatchStream operator()(Execution& run) const {
    const SnapshotPtr base = run.snapshot(name_);
    const TableDefinition& table = base->definition();
    for (const std::string& column : partition_columns_) {
      if (!table.is_partition_column(require_field(table.schema, column)))
        fail(ErrorCode::InvalidSql, "'{}' is not a partition column", column);
    }
    Query query = query_;
    std::optional<std::vector<std::string>> names;
    if (query.kind == Query::Kind::Values && !by_name_)
      fill_defaults(query, names.emplace(target_names(table.schema, query.rows[0].size())),
                    table.schema);
    BatchStream rows = run.query(query, ResultLayout::Any);
    if (!names)
      names = by_name_ ? rows.schema()->field_names()
                       : target_names(table.schema, rows.schema()->num_fields());

    WriteOptions options{.mode = overwrites_ ? SaveMode::Overwrite : SaveMode::Append};
    if (merges_ || run.session.merges_schemas) options.schema_mode = SchemaMode::Merge;
    WriteIntent intent{.fills_missing = true, .reads_table = run.has_read(*base->store())};
    options.dynamic_partition_overwrite = overwrites_ && replaced_text_.empty() &&
                                          run.session.overwrites_dynamically &&
                                          !table.partition_columns.empty();
    if (overwrites_ && replaced_ && !options.dynamic_partition_overwrite) {
      options.replace_where = replaced_text_.empty() ? partition_text_ : replaced_text_;
      intent.condition = replaced_;
    }
    run.may_rerun = !overwrites_ || intent.reads_table;
    write(base->store(), base, as_columns(std::move(rows), *names, table.schema), options,
          run.session.settings, intent);
    return no_rows();
  }

 private:
  void parse_partition(Parser& parser) {
    Tokens& tokens = parser.tokens();
    const Token& first = tokens.peek();
    std::vector<Expr> tests;
    partition_columns_ = parser.list_of([&] {
      std::string column = parser.name();
      if (!tokens.accept("=")) return column;
      const Literal value = tokens.accept("NULL") ? Literal() : parser.required_literal("a value");
      constants_.emplace_back(column, value);
      tests.push_back(value.value ? Expr::call("=", {Expr::column(column), Expr::constant(value)})
                                  : Expr::call("isnull", {Expr::column(column)}));
      return column;
    });
    partition_text_ = tokens.text_since(first);
    if (!tests.empty()) replaced_ = Expr::call("and", std::move(tests));
    tokens.expect(")");
  }

  /// The columns that so many values go to.
  [[nodiscard]] std::vector<std::string> target_names(Schema schema, size_t count) const {
    for (const std::string& column : columns_) require_field(schema, column);
    for (const auto& [column, value] : constants_)
      schema.erase(schema.begin() + static_cast<int>(require_field(schema, column)));
    if (count < schema.size()) std::erase_if(schema, is_computed);
    auto names = columns_.empty() ? field_names(schema) : columns_;
    if (names.size() == count) return names;
    fail(ErrorCode::SchemaMismatch, "The rows have {} values, but {} columns need one: {}", count,
         names.size(), join(names));
  }

  /// A column that is DEFAULT in every row is left to the table.
  static void fill_defaults(Query& values, std::vector<std::string>& names, const Schema& schema) {
    for (size_t i = names.size(); i-- > 0;) {
      const Field& field = schema[require_field(schema, names[i])];
      const auto takes_default = [&](const std::vector<Expr>& row) {
        return i < row.size() && is_default(row[i]);
      };
      const bool is_left =
          is_computed(field) && names.size() > 1 && std::ranges::all_of(values.rows, takes_default);
      if (is_left) names.erase(names.begin() + static_cast<int>(i));
      const bool has_text = std::ranges::any_of(
          values.rows, [&](const auto& row) { return i < row.size() && is_text(row[i]); });
      for (auto& row : values.rows) {
        if (!takes_default(row)) continue;
        if (is_left) {
          row.erase(row.begin() + static_cast<int>(i));
        } else {
          if (is_computed(field))
            fail_at(row[i].line, row[i].position,
                    "A computed column must be DEFAULT in all rows or in none");
          row[i] = default_value(field, has_text);
        }
      }
    }
  }

  /// The rows under the names of their columns, with the partition's constants.
  [[nodiscard]] BatchStream as_columns(BatchStream given, const std::vector<std::string>& names,
                                       const Schema& table) const {
    arrow::FieldVector fields;
    for (const std::string& name : names) {
      const ArrowType& type = given.schema()->field(static_cast<int>(fields.size()))->type();
      const auto column = find_field(table, name);
      fields.push_back(
          arrow::field(name, column && !by_name_ ? named_like(type, table[*column].type) : type));
    }
    std::vector<std::shared_ptr<arrow::Scalar>> constants;
    for (const auto& [name, literal] : constants_) {
      constants.push_back(unwrap(make_array(literal.type, {&literal.value, 1})->GetScalar(0)));
      fields.push_back(arrow::field(name, constants.back()->type));
    }
    const auto schema = arrow::schema(fields);
    return {schema,
            [schema, constants, rows = std::make_shared<BatchStream>(std::move(given))]() -> Batch {
              const Batch batch = rows->next();
              if (!batch) return nullptr;
              arrow::ArrayVector columns;
              for (const ArrayPtr& column : batch->columns())
                columns.push_back(
                    unwrap(column->View(schema->field(static_cast<int>(columns.size()))->type())));
              for (const auto& constant : constants)
                columns.push_back(unwrap(arrow::MakeArrayFromScalar(*constant, batch->num_rows())));
              return arrow::RecordBatch::Make(schema, batch->num_rows(), std::move(columns));
            }};
  }

  Name name_;
  bool merges_ = false;
  bool overwrites_ = false;
  bool by_name_ = false;
  std::vector<std::string> columns_;
  std::vector<std::string> partition_columns_;
  std::vector<std::pair<std::string, Literal>> constants_;
  std::string partition_text_;
  std::optional<Expr> replaced_;
  std::string replaced_text_;
  Query query_;
};

}  // namespace

Statement parse_insert(Parser& parser) {
  if (parser.tokens().accept("INSERT")) return Insert(parser);
  if (!parser.tokens().accept("TRUNCATE")) return {};
  parser.tokens().accept("TABLE");
  return [name = parser.dotted_name()](Execution& run) {
    const SnapshotPtr base = run.snapshot(name);
    write(base->store(), base, no_rows(), {.mode = SaveMode::Overwrite}, run.session.settings,
          {.operation = "TRUNCATE", .fills_missing = true});
    return no_rows();
  };
}

}  // namespace deltaic
