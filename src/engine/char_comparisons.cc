#include "engine/char_comparisons.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/json.h"
#include "base/text.h"
#include "engine/functions.h"
#include "engine/lowering.h"
#include "engine/scopes.h"
#include "engine/tokens.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

bool is_constant(const Expr& expr) {
  if (expr.kind == Expr::Kind::Literal) return true;
  const bool is_scalar_call = expr.kind == Expr::Kind::Call && !varies(expr.name) &&
                              !spans_many_rows(expr.name) && !is_aggregate(rule_for(expr));
  return (is_scalar_call || expr.kind == Expr::Kind::Cast) &&
         std::ranges::all_of(expr.args, is_constant);
}

/// Spark does not pad for BETWEEN, nor for a list that has both constants and columns.
bool is_padded(const Expr& call, const Scope* scope) {
  const std::string& name = call.name;
  if (!comparison_named(name) && name != "<=>" && name != "equal_null" && name != "in" &&
      name != "case of")
    return false;
  const std::string subject = type_of(call.args[0], scope);
  const bool of_char = subject.starts_with(kChar);
  const bool meets_chars = of_char || (name != "in" && is_constant(call.args[0]));
  size_t others = 0;
  size_t constants = 0;
  size_t chars = 0;
  for (size_t i = 1; i < call.args.size(); ++i) {
    if (!is_compared(call, i)) continue;
    const std::string type = type_of(call.args[i], scope);
    if (!of_char && !subject.empty() && !type.empty() && type != subject)
      fail_at(call.line, call.position,
              fmt::format("Comparing {} with {} is not supported", subject, type));
    ++others;
    constants += of_char && is_constant(call.args[i]) ? 1 : 0;
    chars += meets_chars && type.starts_with(kChar) ? 1 : 0;
  }
  if (name == "in") return constants == others || chars == others;
  if (constants + chars > 0 && constants + chars < others)
    fail_at(call.line, call.position,
            "This CASE compares a CHAR and other text. Write each test after its WHEN");
  return constants + chars > 0;
}

}  // namespace

bool is_char(const Field& column) { return char_type(column).starts_with(kChar); }

bool has_chars(const Schema& schema) {
  return std::ranges::any_of(schema,
                             [](const Field& column) { return !char_type(column).empty(); });
}

bool is_compared(const Expr& call, size_t argument) {
  return call.name != "case of" || argument == 0 ||
         (argument % 2 == 1 && argument + 1 < call.args.size());
}

std::set<const Expr*> padded_comparisons(const Query& query, const TableResolver& resolve) {
  std::set<const Expr*> padded;
  const auto note = [&](const Expr& call, const Scope* scope) {
    if (call.args.size() > 1 && is_padded(call, scope)) padded.insert(&call);
  };
  follow_columns(query, resolve, {.on_call = note});
  return padded;
}

void trim_sides(const Expr& comparison, std::span<Operand> operands) {
  std::vector<Operand*> sides;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!is_compared(comparison, i) || operands[i].type.id == TypeId::Void) continue;
    if (operands[i].type.id != TypeId::String) return;
    sides.push_back(&operands[i]);
  }
  for (Operand* side : sides) side->sql = fmt::format("rtrim({}, ' ')", side->sql);
}

BatchStream with_declared_types(BatchStream rows, const Schema& columns) {
  if (!has_chars(columns)) return rows;
  arrow::FieldVector fields = rows.schema()->fields();
  for (auto& field : fields) {
    const auto column = find_field(columns, field->name());
    const bool is_text =
        arrow::is_string(field->type()->id()) || field->type()->id() == arrow::Type::STRING_VIEW;
    if (is_text && column && is_char(columns[*column]))
      field = field->WithMetadata(
          arrow::key_value_metadata({kDeclaredTypeKey}, {char_type(columns[*column])}));
  }
  const auto schema = arrow::schema(std::move(fields));
  return {schema, [schema, given = std::make_shared<BatchStream>(std::move(rows))]() -> Batch {
            const Batch batch = given->next();
            return batch ? arrow::RecordBatch::Make(schema, batch->num_rows(), batch->columns())
                         : nullptr;
          }};
}

Schema declared_columns(const Query& query, const TableResolver& resolve) {
  Schema schema;
  for (const ScopeColumn& column : follow_columns(query, resolve, {})) {
    if (!column.type.empty())
      schema.push_back(
          {.name = column.name, .metadata = {{kDeclaredTypeKey, to_json_string(column.type)}}});
  }
  return schema;
}

}  // namespace deltaic
