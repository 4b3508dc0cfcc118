#include "engine/filtered_scan.h"

#include <arrow/record_batch.h>

#include "data/convert.h"
#include "engine/lowering.h"
#include "engine/query.h"

namespace deltaic {

BatchStream filtered_scan(const SourcePtr& source, ScanRequest request, const Expr& condition,
                          Dialect dialect, const Settings& settings) {
  request.filter = lower(condition, source->schema());
  if (request.filter.is_exact()) return stream_source(*source, std::move(request), settings);

  const Schema fields = select_fields(source->schema(), request.columns);
  Query query{.from = Relation{.table = {{"table"}}}, .where = condition};
  for (const Field& field : fields) query.items.push_back({Expr::column(field.name)});
  if (fields.empty()) query.items.emplace_back();
  const auto resolve = [&](const TableName& table) {
    if (&table != &query.from->table)
      throw Error(ErrorCode::InvalidSql, "This condition cannot read other tables");
    return Resolved{source};
  };
  const auto rows = std::make_shared<BatchStream>(run_query(query, dialect, resolve, settings));
  const auto schema = to_arrow(fields, request.layout);
  return {schema, [rows, fields, schema, layout = request.layout]() -> Batch {
            const Batch batch = rows->next();
            if (!batch) return nullptr;
            arrow::ArrayVector columns;
            for (const Field& field : fields) {
              columns.push_back(convert(batch->column(static_cast<int>(columns.size())), field,
                                        {.layout = layout}));
            }
            return arrow::RecordBatch::Make(schema, batch->num_rows(), columns);
          }};
}

BatchStream rows_that_fail(const SourcePtr& source, const Expr& condition, Dialect dialect,
                           const Settings& settings) {
  return filtered_scan(source, {}, Expr::call("not", {Expr::call("is true", {condition})}), dialect,
                       settings);
}

}  // namespace deltaic
