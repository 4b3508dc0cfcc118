#include "rows.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "protocol/arrow_types.h"

namespace deltaic::simulation {

Settings simulated_settings() { return {.threads = 1, .memory_limit = int64_t{1} << 30}; }

Batch to_batch(const Rows& rows) {
  std::vector<ValueRow> values;
  for (const auto& [key, value] : rows)
    values.push_back({Int128{key}, Int128{key / kKeysPerPart}, Int128{value}});
  const DataType number{TypeId::Long};
  return make_batch({{"key", number}, {"part", number}, {"value", number}}, values);
}

Rows read_rows(const Table& table) {
  Rows rows;
  BatchStream stream = table.scan({.columns = {{"key", "value"}}});
  while (const Batch batch = stream.next()) {
    const auto& keys = static_cast<const arrow::Int64Array&>(*batch->column(0));
    const auto& values = static_cast<const arrow::Int64Array&>(*batch->column(1));
    for (int64_t i = 0; i < batch->num_rows(); ++i) rows.insert({keys.Value(i), values.Value(i)});
  }
  return rows;
}

}  // namespace deltaic::simulation
