#include "engine/plain_query.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "engine/char_comparisons.h"
#include "engine/lowering.h"

namespace deltaic {
namespace {

bool is_plain_item(const SelectItem& item) {
  const Expr& expr = item.expr;
  return expr.kind == Expr::Kind::Star ? expr.names.empty() && expr.args.empty()
                                       : expr.kind == Expr::Kind::Column && expr.names.size() == 1;
}

/// The engine decides what becomes of these.
bool is_special(const Field& field) {
  return field.type.id == TypeId::Void || field.metadata.contains(kCollationsKey);
}

}  // namespace

bool looks_plain(const Query& query) {
  const bool has_plain_limit =
      !query.limit || (is_integral(query.limit->literal.type.id) && query.limit->literal.value &&
                       query.limit->kind == Expr::Kind::Literal &&
                       std::get<Int128>(*query.limit->literal.value) >= 0);
  return query.kind == Query::Kind::Select && query.with.empty() && !query.distinct && query.from &&
         query.from->kind == Relation::Kind::Table && query.from->columns.empty() &&
         query.group_by.empty() && !query.group_by_all && !query.having && !query.qualify &&
         query.windows.empty() && query.order_by.empty() && !query.offset && has_plain_limit &&
         std::ranges::all_of(query.items, is_plain_item);
}

std::optional<BatchStream> scan_plainly(const Query& query, const Source& source,
                                        ResultLayout layout, const Settings& settings) {
  const Schema& schema = source.schema();
  ScanRequest request{
      .filter = query.where ? lower(*query.where, schema) : Predicate(),
      .layout = layout == ResultLayout::Any ? source.cheapest_layout() : Layout::Offsets};
  const auto is_stored = [&](const ColumnPath& path) { return source.can_filter(path[0]); };
  const std::vector<ColumnPath> tested = request.filter.columns();
  if (!request.filter.is_exact() || (query.where && tested.empty()) ||
      !std::ranges::all_of(tested, is_stored) || any_field(schema, is_special) || has_chars(schema))
    return std::nullopt;

  arrow::FieldVector fields;
  for (const auto& [expr, alias] : query.items) {
    const auto named =
        expr.kind == Expr::Kind::Column ? find_field(schema, expr.names[0]) : std::nullopt;
    if (!named && expr.kind == Expr::Kind::Column) return std::nullopt;
    for (const size_t column : named ? std::vector{*named} : all_columns(schema)) {
      request.columns.push_back(column);
      fields.push_back(arrow::field(alias.empty() ? schema[column].name : alias,
                                    to_arrow(schema[column].type, request.layout)));
    }
  }
  if (fields.empty() ||
      std::set(request.columns.begin(), request.columns.end()).size() < fields.size())
    return std::nullopt;
  const auto rows =
      std::make_shared<BatchStream>(stream_source(source, std::move(request), settings));
  const auto output = arrow::schema(std::move(fields));
  BatchStream renamed(
      output,
      [rows, output]() -> Batch {
        const Batch batch = rows->next();
        return batch ? arrow::RecordBatch::Make(output, batch->num_rows(), batch->columns())
                     : nullptr;
      },
      [rows] { return rows->progress(); });
  if (!query.limit) return renamed;
  return limited(
      std::move(renamed),
      static_cast<int64_t>(std::get<Int128>(query.limit->literal.value.value_or(Int128{0}))));
}

BatchStream limited(BatchStream rows, int64_t limit) {
  if (limit < 0) fail(ErrorCode::InvalidArgument, "The limit cannot be negative");
  const auto source = std::make_shared<BatchStream>(std::move(rows));
  return {source->schema(), [source, left = limit]() mutable -> Batch {
            Batch batch = left > 0 ? source->next() : nullptr;
            if (batch) batch = batch->Slice(0, std::exchange(left, left - batch->num_rows()));
            return batch;
          }};
}

}  // namespace deltaic
