#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/text.h"
#include "engine/common_type.h"
#include "engine/duckdb_sql.h"
#include "engine/rules.h"
#include "engine/translator.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

using fmt::format;
using Row = std::vector<Operand>;

bool is_literal(const Expr& expr) { return expr.kind == Expr::Kind::Literal; }

/// Programs write thousands of these, whose types are known without a probe.
bool is_literal_row(const Query& query) {
  return query.kind == Query::Kind::Select && query.with.empty() && !query.from && !query.where &&
         query.group_by.empty() && !query.having && !query.qualify && query.windows.empty() &&
         std::ranges::all_of(query.items, is_literal, &SelectItem::expr);
}

std::vector<std::string> numbered(std::string_view prefix, size_t count) {
  std::vector<std::string> names;
  while (names.size() < count) names.push_back(format("{}{}", prefix, names.size() + 1));
  return names;
}

std::vector<CommonType> common_types(const Query& query, std::span<const Row> rows) {
  const bool is_values = query.kind == Query::Kind::Values;
  const std::string keywords = is_values ? "VALUES" : query.set_operator;
  std::vector columns(rows[0].size(),
                      CommonType(is_values ? Mixing::Values : Mixing::SetOperation));
  for (const Row& row : rows) {
    if (row.size() != columns.size())
      fail(ErrorCode::InvalidSql, "{} has rows of {} and of {} columns", keywords, columns.size(),
           row.size());
    for (size_t i = 0; i < row.size(); ++i) {
      if (columns[i].add(row[i])) continue;
      fail(ErrorCode::InvalidSql, "Column {} of {} mixes {} with {}. Cast one of them", i + 1,
           keywords,
           type_name({.type = columns[i].type(), .duckdb_type = columns[i].duckdb_type()}),
           type_name(row[i]));
    }
  }
  return columns;
}

/// Each cast costs DuckDB time, so it is left the conversions that it does as Spark does. One row,
/// which `sets_types`, tells it the types. Returns whether anything changed.
bool convert(std::vector<std::string>& cells, Row& row, const std::vector<CommonType>& columns,
             bool sets_types) {
  bool changed = false;
  for (size_t i = 0; i < row.size(); ++i) {
    if (row[i].type == columns[i].type() || (!sets_types && columns[i].is_implicit(row[i])))
      continue;
    row[i].sql = std::move(cells[i]);
    cells[i] = columns[i].convert(row[i]);
    changed = true;
  }
  return changed;
}

/// Each round of a recursion is stored with the types that it started with.
void require_stable_types(const Query& query, std::span<const Row> rows,
                          const std::vector<CommonType>& columns) {
  const auto start = common_types(query, rows.first(rows.size() - 1));
  for (size_t i = 0; i < columns.size(); ++i) {
    if (start[i].type() == columns[i].type()) continue;
    fail(ErrorCode::InvalidSql,
         "Column {} of a recursive query starts as {} and becomes {}. Cast one of them", i + 1,
         to_string(start[i].type()), to_string(columns[i].type()));
  }
}

}  // namespace

size_t Translator::probe_for(const Query& query) {
  const auto [entry, is_new] = query_probes_.try_emplace(&query, probes_.size());
  if (is_new) {
    probes_.push_back({.scope = &query});
    probes_.resize(probes_.size() + query.operands.size());
  }
  return entry->second;
}

std::vector<Row> Translator::row_types(const Query& query) const {
  const auto probe = query_probes_.find(&query);
  std::vector<Row> rows;
  // The probe of VALUES has the cells that are not literals.
  size_t next = 0;
  for (const auto& cells : query.rows) {
    Row& row = rows.emplace_back();
    for (const Expr& cell : cells) {
      if (is_literal(cell)) {
        row.push_back({.type = cell.literal.type});
      } else if (const auto& probed = probes_[probe->second].operands) {
        row.push_back(probed->at(next++));
      } else {
        return {};
      }
    }
  }
  // That of an operand has its row as a struct, and then each column.
  for (const Query& operand : query.operands) {
    if (const auto& probed = probes_[probe->second + 1 + rows.size()].operands) {
      rows.emplace_back(probed->begin() + 1, probed->end());
    } else if (!rows.empty() && is_literal_row(operand)) {
      Row& row = rows.emplace_back();
      for (const SelectItem& item : operand.items) row.push_back({.type = item.expr.literal.type});
    } else {
      return {};
    }
  }
  return rows;
}

std::vector<std::string> Translator::column_names(const Query& query) const {
  if (query.kind == Query::Kind::Values)
    return numbered(dialect_ == Dialect::Spark ? "col" : "column", query.rows[0].size());
  const auto& first = probes_[query_probes_.at(&query) + 1].operands;
  return first ? field_names(first->at(0).type.children) : std::vector<std::string>();
}

std::string Translator::row_type_sql(const Query& query) const {
  const std::vector<Row> rows = row_types(query);
  if (rows.empty()) fail(ErrorCode::InvalidSql, "The types of a set operation cannot be found");
  const std::vector<CommonType> columns = common_types(query, rows);
  std::vector<std::string> fields = column_names(query);
  for (size_t i = 0; i < fields.size(); ++i)
    fields[i] = quote_name(fields[i]) + ' ' + columns.at(i).duckdb_type();
  return format("STRUCT({})", join(fields));
}

std::string Translator::print_values(const Query& query) {
  const bool mixes = dialect_ == Dialect::Spark && query.rows.size() > 1;
  if (mixes && probing_) {
    std::vector<std::string> computed;
    for (const auto& row : query.rows) {
      for (const Expr& cell : row) {
        if (!is_literal(cell)) computed.push_back(print(cell));
      }
    }
    if (!computed.empty())
      return format("SELECT unnest({})", print_probe(probe_for(query), std::move(computed)));
  }
  std::vector<Row> types = mixes ? row_types(query) : std::vector<Row>();
  const auto columns = types.empty() ? std::vector<CommonType>() : common_types(query, types);
  std::vector<std::string> rows;
  for (const auto& row : query.rows) {
    std::vector<std::string> cells = print_each(row);
    const bool is_last = &row == &query.rows.back();
    if (!types.empty()) convert(cells, types[rows.size()], columns, is_last);
    // DuckDB would narrow a bare number to the type of the others.
    for (size_t i = 0; is_last && i < columns.size(); ++i) {
      if (columns[i].type().id == TypeId::Integer)
        cells[i] = cast_to(cells[i], columns[i].type()).sql;
    }
    rows.push_back(format("({})", join(cells)));
  }
  return format("SELECT * FROM (VALUES {}) AS inline_table{}", join(rows),
                name_list(column_names(query)));
}

std::string Translator::probe_set_operation(const Query& query,
                                            const std::vector<std::string>& operands,
                                            bool is_recursive) {
  const size_t number = probe_for(query);
  std::vector<std::string> parts;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (i > 0 && !is_recursive && is_literal_row(query.operands[i])) continue;
    const std::string probe = print_probe(number + 1 + i, {"deltaic_row", "*COLUMNS(*)"});
    parts.push_back(is_recursive
                        ? format("SELECT * FROM {} AS deltaic_row WHERE {}", operands[i], probe)
                        : format("SELECT {} FROM {} AS deltaic_row", probe, operands[i]));
  }
  const std::string all = join(parts, " UNION ALL ");
  // A recursion must stay a union, and its types are those of its start. Otherwise DuckDB binds
  // FROM first, so the outer probe knows every operand.
  return is_recursive ? all : format("SELECT unnest({}) FROM ({})", print_probe(number, {}), all);
}

std::string Translator::print_set_operation(const Query& query) {
  has_set_operation_ = true;
  const size_t earlier_uses = cte_uses_[&query];
  std::vector<std::string> operands;
  for (const Query& operand : query.operands) operands.push_back(format("({})", print(operand)));
  const bool is_recursive = cte_uses_[&query] > earlier_uses;
  const bool mixes = dialect_ == Dialect::Spark;
  if (mixes && probing_) return probe_set_operation(query, operands, is_recursive);

  std::vector<Row> types = mixes ? row_types(query) : std::vector<Row>();
  const auto columns = types.empty() ? std::vector<CommonType>() : common_types(query, types);
  if (is_recursive && !types.empty()) require_stable_types(query, types, columns);
  const std::vector<std::string> places = numbered("c", columns.size());
  for (size_t i = 0; i < types.size(); ++i) {
    std::vector<std::string> cells = places;
    if (!convert(cells, types[i], columns, is_recursive || i + 1 == types.size())) continue;
    const auto names = i == 0 ? column_names(query) : std::vector<std::string>();
    for (size_t column = 0; column < names.size(); ++column)
      cells[column] += " AS " + quote_name(names[column]);
    operands[i] =
        format("(SELECT {} FROM {} AS deltaic_row{})", join(cells), operands[i], name_list(places));
  }
  return join(operands, format(" {} ", query.set_operator));
}

}  // namespace deltaic
