#include "ops/row_rules.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include <memory>
#include <set>
#include <utility>

#include "base/fail.h"
#include "base/json.h"
#include "base/text.h"
#include "data/convert.h"
#include "data/string_lengths.h"
#include "engine/evaluate.h"
#include "engine/parser.h"
#include "protocol/properties.h"

namespace deltaic {

bool is_computed(const Field& field) {
  return field.metadata.contains(kGenerationKey) || field.metadata.contains(kIdentityStartKey);
}

bool has_default(const Field& field) { return field.metadata.contains(kDefaultKey); }

void require_settable(const Field& field) {
  if (field.metadata.contains(kIdentityStartKey) &&
      member_text(field.metadata, kIdentityExplicitKey) != "true") {
    fail(ErrorCode::ConstraintViolated,
         "Column '{}' is GENERATED ALWAYS AS IDENTITY, so it cannot be given a value", field.name);
  }
}

RowRules::RowRules(const TableDefinition& table, const Settings& settings)
    : table_(table), settings_(settings) {
  for (size_t column = 0; column < table.schema.size(); ++column) {
    const Field& field = table.schema[column];
    if (const auto sql = member_text(field.metadata, kDefaultKey)) {
      defaults_[column] =
          parse_stored_expression(*sql, {}, fmt::format("the default of '{}'", field.name), true);
    }
    if (const auto sql = member_text(field.metadata, kGenerationKey)) {
      generated_[column] = parse_stored_expression(
          *sql, table.schema, fmt::format("the generated column '{}'", field.name));
    }
    if (const auto type = member_text(field.metadata, kDeclaredTypeKey)) {
      declared_types_[column] = Parser(*type, Dialect::Spark).declared_type();
    }
  }
  add_invariants(table.schema);
  for (const auto& [key, sql] : table.properties()) {
    if (!key.starts_with(property::kConstraintPrefix)) continue;
    const std::string name = "the constraint " + key.substr(property::kConstraintPrefix.size());
    checks_.push_back(
        {parse_stored_expression(sql, table.schema, name), fmt::format("{}, {}", name, sql)});
  }
}

void RowRules::add_invariants(const Schema& fields) {
  for (const Field& field : fields) {
    add_invariants(field.type.children);
    auto sql = member_text(field.metadata, kInvariantsKey);
    if (!sql) continue;
    for (int depth = 0; depth < 2; ++depth)
      sql = member_text(parse_json_object(sql.value_or("")).value_or(JsonMembers()), "expression");
    const std::string name = fmt::format("the invariant of '{}'", field.name);
    checks_.push_back({parse_stored_expression(sql.value_or(""), table_.schema, name),
                       fmt::format("{}, {}", name, sql.value_or(""))});
  }
}

void RowRules::validate() {
  const auto forbid = [&](const std::map<size_t, Expr>& expressions, auto is_forbidden) {
    for (const auto& [column, expr] : expressions) {
      for_each_column(expr, [&](const std::vector<std::string>& names) {
        const auto used = find_field(table_.schema, names[0]);
        if (used && is_forbidden(table_.schema[*used])) {
          fail(ErrorCode::InvalidSql, "Column '{}' cannot be computed from the column '{}'",
               table_.schema[column].name, names[0]);
        }
      });
    }
  };
  forbid(generated_, is_computed);
  forbid(defaults_, [](const Field&) { return true; });
  arrow::ArrayVector columns(table_.schema.size());
  compute(defaults_, columns, 1);
  apply(arrow::ArrayVector(table_.schema.size()), 0);
}

Batch RowRules::apply(arrow::ArrayVector columns, int64_t rows) {
  std::vector<Check> checks = checks_;
  for (const auto& [column, expr] : generated_) {
    if (!columns[column]) continue;
    const Field& field = table_.schema[column];
    checks.push_back({Expr::call("<=>", {Expr::column(field.name), expr}),
                      fmt::format("the generated column '{}', {}", field.name,
                                  member_text(field.metadata, kGenerationKey).value_or(""))});
  }
  compute(defaults_, columns, rows);
  for (size_t column = 0; column < columns.size(); ++column) {
    const Field& field = table_.schema[column];
    if (!columns[column] && field.metadata.contains(kIdentityStartKey))
      columns[column] = next_identities(column, rows);
  }
  for (const auto& [column, type] : declared_types_) {
    const Field& field = table_.schema[column];
    if (columns[column])
      columns[column] = fit_string_lengths(
          convert(columns[column], field, {.layout = Layout::Offsets}), type, field.name);
  }
  compute(generated_, columns, rows);
  Batch batch = batch_of(table_.schema, rows, std::move(columns));
  enforce(checks, batch);
  return batch;
}

/// Fills in those of the columns that are absent.
void RowRules::compute(const std::map<size_t, Expr>& expressions, arrow::ArrayVector& columns,
                       int64_t rows) const {
  std::vector<size_t> absent;
  std::vector<Expr> needed;
  for (const auto& [column, expr] : expressions) {
    if (columns[column]) continue;
    absent.push_back(column);
    needed.push_back(expr);
  }
  if (absent.empty()) return;
  const auto values = evaluate_expressions(needed, batch_of(table_.schema, rows, columns),
                                           table_.schema, settings_);
  for (size_t i = 0; i < absent.size(); ++i)
    columns[absent[i]] = convert(values[i], table_.schema[absent[i]], {});
}

void RowRules::enforce(const std::vector<Check>& checks, const Batch& batch) const {
  std::vector<Expr> conditions;
  for (const Check& check : checks) conditions.push_back(check.condition);
  const auto results = evaluate_expressions(conditions, batch, table_.schema, settings_);
  for (size_t i = 0; i < checks.size(); ++i) {
    if (results[i]->type_id() != arrow::Type::BOOL)
      fail(ErrorCode::InvalidSql, "Expected a condition as {}", checks[i].name);
    // Unlike in standard SQL, NULL fails.
    const auto& passed = static_cast<const arrow::BooleanArray&>(*results[i]);
    if (passed.true_count() == passed.length()) continue;
    int64_t row = 0;
    while (passed.IsValid(row) && passed.Value(row)) ++row;
    std::set<std::string> values;
    for_each_column(checks[i].condition, [&](const std::vector<std::string>& names) {
      if (const auto column = find_field(table_.schema, names[0])) {
        values.insert(fmt::format(
            "{} = {}", table_.schema[*column].name,
            unwrap(batch->column(static_cast<int>(*column))->GetScalar(row))->ToString()));
      }
    });
    fail(ErrorCode::ConstraintViolated, "A row with {} violates {}",
         join(std::vector(values.begin(), values.end())), checks[i].name);
  }
}

ArrayPtr RowRules::next_identities(size_t column, int64_t rows) {
  const Field& field = table_.schema[column];
  const int64_t step = member_integer(field.metadata, kIdentityStepKey).value_or(1);
  const auto mark = last_identities_.contains(column)
                        ? last_identities_[column]
                        : member_integer(field.metadata, kIdentityMarkKey);
  Int128 next =
      mark ? Int128{*mark} + step : member_integer(field.metadata, kIdentityStartKey).value_or(1);
  const BufferPtr values = allocate(8 * rows);
  for (int64_t& value : values->mutable_span_as<int64_t>()) {
    if (!fits(next, {TypeId::Long}))
      fail(ErrorCode::ConstraintViolated, "The identity column '{}' has run out of values",
           field.name);
    value = static_cast<int64_t>(std::exchange(next, next + step));
  }
  if (rows > 0) last_identities_[column] = static_cast<int64_t>(next - step);
  return convert(std::make_shared<arrow::Int64Array>(rows, values), field, {});
}

void RowRules::record(Transaction& transaction) const {
  if (last_identities_.empty()) return;
  Schema schema = transaction.definition().schema;
  for (const auto& [column, last] : last_identities_)
    schema[column].metadata[kIdentityMarkKey] = std::to_string(last);
  Metadata metadata = transaction.definition().metadata;
  metadata.schema_json = schema_to_json(schema);
  transaction.set_definition({transaction.definition().protocol, std::move(metadata)});
  // No blind append any more: two that counted equally far must still conflict.
  transaction.read_rows(Predicate::any_of({}));
}

}  // namespace deltaic
