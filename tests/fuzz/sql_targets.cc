#include "data/memory_source.h"
#include "engine/duckdb_sql.h"
#include "engine/evaluate.h"
#include "engine/lowering.h"
#include "engine/translator.h"
#include "protocol/arrow_types.h"
#include "sql/statements.h"
#include "targets.h"

namespace deltaic::fuzz {
namespace {

/// Every name stands for a table of every type, so that no file is opened.
Resolved resolve(const TableName& /*name*/) {
  static const SourcePtr kSource =
      make_memory_source({schema_to_arrow(every_type()), [] { return Batch(); }});
  return {kSource};
}

/// Both passes, with the fuzzer in the place of DuckDB's binder.
void translate(std::string_view text, Dialect dialect) {
  Parser parser(text, dialect);
  const Query query = parser.query();
  static QueryState state;
  state.sources.clear();
  state.views.clear();
  state.source_numbers.clear();
  Translator translator(query, dialect, resolve, state, true);
  translator.first_pass();
  translator.second_pass();
  for (const SelectItem& item : query.items) {
    const Rule rule = rule_for(item.expr);
    if (rule == nullptr || item.expr.query) continue;
    std::vector<Operand> operands;
    for (const Expr& argument : item.expr.args) {
      const auto column = argument.kind == Expr::Kind::Column
                              ? find_field(every_type(), argument.names[0])
                              : std::nullopt;
      const DataType& type = column ? every_type()[*column].type : argument.literal.type;
      operands.push_back({"x", type, type_sql(type), &argument});
    }
    rule({item.expr, dialect, operands, [](std::string_view, const std::string&) { return "x"; },
          [](const auto&) { return "x"; }});
  }
}

}  // namespace

/// A script, a query or a condition, in each dialect. Nothing is run.
void sql(std::string_view input) {
  const bool is_condition =
      accepts([&] { lower(parse_stored_expression(input, every_type(), "It"), every_type()); });
  for (const Dialect dialect : {Dialect::Deltalake, Dialect::Spark})
    accepts([&] { translate(input, dialect); });
  accepts([&] { lower(parse_expression(input, Dialect::Deltalake), every_type()); });
  accepts([&] { parse_script(input, Dialect::Deltalake, {}); });
  if (!is_condition)
    parse_script(input, Dialect::Spark, {.named = {{"p", {{TypeId::Long}, Int128{1}}}}});
}

}  // namespace deltaic::fuzz
