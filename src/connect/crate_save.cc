#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/interrupt.h"
#include "base/pending.h"
#include "base/text.h"
#include "connect/crate_records.h"
#include "connect/crate_types.h"
#include "connect/delta_url.h"
#include "connect/json_rows.h"
#include "deltaic/cratedb.h"
#include "protocol/arrow_types.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

Batch rows_in(const HttpResponse& answer, const Schema& schema) {
  JsonRows rows(schema, {.counts_millis = true});
  rows.add_lists(answer.text(), "rows");
  return rows.finish();
}

/// One stable snapshot, over a connection of its own. The server ends the cursor with that.
class Cursor : public std::enable_shared_from_this<Cursor> {
 public:
  explicit Cursor(CrateClient crate) : crate_(std::move(crate)) {}

  HttpResponse run(const std::string& statement) try {
    return require_ok(crate_.send(statement, {}, false, &connection_), "read from CrateDB");
  } catch (const Error& error) {
    // Nothing was being committed.
    throw Error(error.code() == ErrorCode::CommitUnknown ? ErrorCode::Storage : error.code(),
                error.what());
  }

  Pending<HttpResponse> fetch(int64_t count) {
    return Pending<HttpResponse>([self = shared_from_this(), count] {
      return self->run(fmt::format("FETCH {} FROM deltaic", count));
    });
  }

 private:
  CrateClient crate_;
  HttpConnection connection_;
};

BatchStream read_table(const CrateClient& crate, const std::string& table, const Schema& recorded,
                       int64_t page_rows) {
  const auto shown = crate.try_run("SHOW CREATE TABLE " + table);
  if (!shown) fail(ErrorCode::TableNotFound, "CrateDB has no table {}", table);
  Schema schema = parse_crate_columns((*shown)["rows"].items().at(0).items().at(0).text());
  std::vector<std::string> names;
  for (Field& field : schema) {
    names.push_back(enclose(field.name, '"'));
    // A column that is still as it was loaded gets back the type that it had.
    const auto known = std::ranges::find(recorded, field.name, &Field::name);
    if (known != recorded.end() &&
        parse_crate_columns('(' + crate_columns({*known}) + ')')[0].type == field.type)
      field.type = with_crate_names({*known}, false)[0].type;
  }
  crate.try_run("REFRESH TABLE " + table);
  const auto cursor = std::make_shared<Cursor>(crate);
  cursor->run(fmt::format("DECLARE deltaic NO SCROLL CURSOR WITH HOLD FOR SELECT {} FROM {}",
                          join(names), table));
  return {to_arrow(schema, Layout::Offsets),
          [cursor, schema, page_rows, page = cursor->fetch(page_rows)]() mutable -> Batch {
            check_interrupt();
            const HttpResponse answer = page.get();
            page = cursor->fetch(page_rows);
            const Batch rows = rows_in(answer, schema);
            return rows->num_rows() > 0 ? rows : nullptr;
          }};
}

}  // namespace

WriteResult save_from_cratedb(const Connection& connection, const CrateTransfer& transfer) {
  const CrateClient crate(transfer.cluster, transfer.schema, transfer.table);
  const DeltaUrl target(transfer.delta);
  const int64_t page_rows = crate.batch_size.value_or(target.batch_size.value_or(kUsualBatchSize));
  BatchStream rows = read_table(crate, crate.quoted(),
                                read_record(crate).value_or(LoadRecord()).schema, page_rows);
  return connection.write(target.table, transfer.watch(std::move(rows)), {.mode = target.mode});
}

BatchStream query_cratedb(const std::string& cluster, const std::string& statement) {
  const HttpResponse answer =
      require_ok(CrateClient(cluster).send(statement, {}, false), "run the statement");
  const JsonValue described = answer.json();
  const std::vector<JsonValue> types = described["col_types"].items();
  Schema schema;
  for (const JsonValue& name : described["cols"].items())
    schema.push_back({name.text(), type_of_crate_id(types.at(schema.size()))});
  if (!schema.empty()) return rows_in(answer, schema);
  return make_batch({{"rowcount", {TypeId::Long}}},
                    {{Int128{described["rowcount"].integer().value_or(0)}}});
}

BatchStream read_cratedb(const std::string& cluster, const std::string& table) {
  const CrateClient crate(cluster);
  return read_table(crate, table, {}, crate.batch_size.value_or(kUsualBatchSize));
}

}  // namespace deltaic
