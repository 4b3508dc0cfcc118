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
#include "engine/tokens.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

constexpr std::string_view kChar = "char(";

/// The declared type of a column that is or holds a CHAR, and else nothing.
std::string char_type(const Field& column) {
  std::string type = to_lower(member_text(column.metadata, kDeclaredTypeKey).value_or(""));
  for (size_t at = type.find(kChar); at != std::string::npos; at = type.find(kChar, at + 1)) {
    if (at == 0 || !is_letter(type[at - 1])) return type;
  }
  return "";
}

bool is_constant(const Expr& expr) {
  if (expr.kind == Expr::Kind::Literal) return true;
  const bool is_scalar_call = expr.kind == Expr::Kind::Call && !varies(expr.name) &&
                              !spans_many_rows(expr.name) && !is_aggregate(rule_for(expr));
  return (is_scalar_call || expr.kind == Expr::Kind::Cast) &&
         std::ranges::all_of(expr.args, is_constant);
}

struct Column {
  std::string name;  ///< Empty for the fields of `struct.*`, whose number is not known.
  std::string type;  ///< As `char_type` gives it.
  std::string table;
  bool is_merged = false;  ///< By USING, so that only a qualified name reaches it.
};

using Columns = std::vector<Column>;

struct Scope {
  const Columns* columns;
  const Scope* outer;
};

const Column* find_column(const Columns& columns, std::span<const std::string> names) {
  const auto found = std::ranges::find_if(columns, [&](const Column& column) {
    return equals_ignoring_case(column.name, names.back()) &&
           (names.size() == 1 ? !column.is_merged : equals_ignoring_case(column.table, names[0]));
  });
  return found == columns.end() ? nullptr : &*found;
}

/// The declared type of an expression that only names a column. A struct's field has none.
std::string type_of(const Expr& expr, const Scope* scope) {
  if (expr.kind != Expr::Kind::Column || expr.names.size() > 2) return "";
  for (; scope != nullptr; scope = scope->outer) {
    if (const Column* column = find_column(*scope->columns, expr.names)) return column->type;
  }
  return "";
}

Columns renamed(Columns columns, const std::string& table, const std::vector<std::string>& names) {
  if (!names.empty()) {
    columns.erase(std::ranges::find(columns, "", &Column::name), columns.end());
    columns.resize(std::max(columns.size(), names.size()));
  }
  for (size_t i = 0; i < columns.size(); ++i)
    columns[i] = {i < names.size() ? names[i] : columns[i].name, columns[i].type, table};
  return columns;
}

Columns expanded(const Expr& star, const Columns& from) {
  const auto is_left_out = [&](const Column& column) {
    return std::ranges::any_of(star.args, [&](const Expr& except) {
      return except.kind == Expr::Kind::Column &&
             equals_ignoring_case(except.names.back(), column.name) &&
             (except.names.size() == 1 || equals_ignoring_case(except.names[0], column.table));
    });
  };
  Columns columns;
  std::ranges::copy_if(from, std::back_inserter(columns), [&](const Column& column) {
    return !is_left_out(column) &&
           (star.names.empty() ? !column.is_merged
                               : equals_ignoring_case(column.table, star.names.back()));
  });
  return columns.empty() ? Columns(1) : renamed(std::move(columns), "", {});
}

/// Makes one column of the two that USING or NATURAL equates, if both sides have the name.
void merge_key(const std::string& name, const std::string& keywords, Columns& left,
               Columns& right) {
  const Column* first = find_column(left, {&name, 1});
  const Column* second = find_column(right, {&name, 1});
  if (first == nullptr || second == nullptr) return;
  if (!first->type.empty() && !second->type.empty() && first->type != second->type) {
    fail(ErrorCode::Unsupported,
         "'{}' is {} on one side of the join and {} on the other. Compare them with ON", name,
         first->type, second->type);
  }
  Column merged{name, keywords.ends_with("RIGHT JOIN") ? second->type : first->type};
  if (keywords.ends_with("FULL JOIN")) merged.type.clear();
  const auto place = first - left.data();
  left[place].is_merged = right[second - right.data()].is_merged = true;
  left.insert(left.begin() + place, std::move(merged));
}

class CharFinder {
 public:
  explicit CharFinder(const TableResolver& resolve) : resolve_(resolve) {}

  /// Returns the query's columns. Those of a set operation are its first operand's.
  Columns visit(const Query& query, const Scope* outer) {
    const size_t outer_ctes = ctes_.size();
    for (const Query::Named& cte : query.with) {
      if (query.recursive) ctes_.emplace_back(cte.name, renamed({}, "", cte.columns));
      Columns columns = renamed(visit(*cte.query, outer), "", cte.columns);
      ctes_.emplace_back(cte.name, std::move(columns));
    }
    const Columns from = query.from ? visit(*query.from, outer) : Columns();
    Columns result;
    for (const Query& operand : query.operands) {
      Columns columns = visit(operand, outer);
      if (result.empty()) result = std::move(columns);
    }
    for (const auto& row : query.rows) {
      for (const Expr& cell : row) visit(cell, outer);
      while (result.size() < row.size())
        result.push_back({fmt::format("col{}", result.size() + 1)});
    }
    // An alias is the second meaning of a name before the grouping, and the first after it.
    const Scope aliases{&result, outer};
    const Scope before{&from, &aliases};
    const Scope after{&result, &before};
    for (const auto& [expr, alias] : query.items) {
      visit(expr, &before);
      if (expr.kind == Expr::Kind::Star) {
        std::ranges::move(expanded(expr, from), std::back_inserter(result));
      } else {
        result.push_back({alias.empty() && !expr.names.empty() ? expr.names.back() : alias,
                          type_of(expr, &before)});
      }
    }
    if (query.where) visit(*query.where, &before);
    for (const Expr& key : query.group_by) visit(key, &before);
    for (const auto& [name, window] : query.windows) visit(window, &before);
    if (query.having) visit(*query.having, &after);
    if (query.qualify) visit(*query.qualify, &before);
    for (const SortKey& key : query.order_by) visit(key.expr, &after);
    ctes_.resize(outer_ctes);
    return result;
  }

  std::set<const Expr*> padded;

 private:
  Columns visit(const Relation& relation, const Scope* outer) {
    if (relation.kind == Relation::Kind::Join) return visit_join(relation, outer);
    if (relation.query)
      return renamed(visit(*relation.query, outer), relation.alias, relation.columns);
    if (relation.expr) {
      visit(*relation.expr, outer);
      return renamed({{relation.expr->name == "range" ? "id" : "col"}}, relation.alias,
                     relation.columns);
    }
    return renamed(visit(relation.table),
                   relation.alias.empty() ? relation.table.parts.back() : relation.alias,
                   relation.columns);
  }

  Columns visit(const TableName& table) {
    for (auto cte = ctes_.rbegin(); cte != ctes_.rend(); ++cte) {
      if (table.parts.size() == 1 && equals_ignoring_case(cte->first, table.parts[0]))
        return cte->second;
    }
    const auto [source, view] = resolve_(table);
    Columns columns;
    if (view) {
      auto outer_ctes = std::exchange(ctes_, {});
      columns = visit(*view, nullptr);
      ctes_ = std::move(outer_ctes);
    } else {
      for (const Field& field : source->schema()) columns.push_back({field.name, char_type(field)});
    }
    return columns;
  }

  Columns visit_join(const Relation& join, const Scope* outer) {
    Columns left = visit(join.sides[0], outer);
    const Scope lateral{&left, outer};
    Columns right = visit(join.sides[1], &lateral);
    const Scope both{&right, &lateral};
    if (join.expr) visit(*join.expr, &both);
    std::vector<std::string> keys = join.columns;
    if (join.join.starts_with("NATURAL"))
      std::ranges::transform(right, std::back_inserter(keys), &Column::name);
    for (const std::string& key : keys) merge_key(key, join.join, left, right);
    if (!join.join.ends_with("SEMI JOIN") && !join.join.ends_with("ANTI JOIN"))
      std::ranges::move(right, std::back_inserter(left));
    return left;
  }

  void visit(const Window& window, const Scope* scope) {
    for (const Expr& key : window.partition_by) visit(key, scope);
    for (const SortKey& key : window.order_by) visit(key.expr, scope);
  }

  void visit(const Expr& expr, const Scope* scope) {
    const Columns parameters =
        expr.kind == Expr::Kind::Lambda ? renamed({}, "", expr.names) : Columns();
    const Scope inner{&parameters, scope};
    for (const Expr& argument : expr.args) visit(argument, parameters.empty() ? scope : &inner);
    if (expr.query) visit(*expr.query, scope);
    if (expr.filter) visit(*expr.filter, scope);
    if (expr.window) visit(*expr.window, scope);
    if (expr.kind == Expr::Kind::Call && expr.args.size() > 1 && is_padded(expr, scope))
      padded.insert(&expr);
  }

  /// Spark does not pad for BETWEEN, nor for a list that has both constants and columns.
  static bool is_padded(const Expr& call, const Scope* scope) {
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

  const TableResolver& resolve_;
  std::vector<std::pair<std::string, Columns>> ctes_;
};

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
  CharFinder finder(resolve);
  finder.visit(query, nullptr);
  return std::move(finder.padded);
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
  for (const Column& column : CharFinder(resolve).visit(query, nullptr)) {
    if (!column.type.empty())
      schema.push_back(
          {.name = column.name, .metadata = {{kDeclaredTypeKey, to_json_string(column.type)}}});
  }
  return schema;
}

}  // namespace deltaic
