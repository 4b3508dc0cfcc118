#include "connect/crate_records.h"

#include <fmt/format.h>

#include "base/fail.h"

namespace deltaic {
namespace {

constexpr auto kRecords = "deltaic_loads";
constexpr int kFormatVersion = 1;

JsonMembers name_argument(const CrateClient& crate) {
  return {{"args", to_json_list({crate.table})}};
}

}  // namespace

std::optional<LoadRecord> read_record(const CrateClient& crate) {
  // A lookup by primary key needs no refresh.
  const auto answer =
      crate.try_run(fmt::format("SELECT record FROM {} WHERE name = ?", crate.quoted(kRecords)),
                    name_argument(crate));
  const auto rows = answer.value_or(JsonValue())["rows"].items();
  if (rows.empty()) return std::nullopt;
  const JsonValue record(rows[0].items().at(0).text());
  if (record["format"].integer() != kFormatVersion)
    fail(ErrorCode::Unsupported, "{} was written by a later Deltaic. Upgrade this one",
         crate.quoted(kRecords));
  return LoadRecord{schema_from_json(record["schema"].json()), record["source"].text(),
                    record["version"].integer().value_or(0)};
}

void write_record(const CrateClient& crate, const LoadRecord& record) {
  const std::string table = crate.quoted(kRecords);
  const std::string text = to_json_object({{"format", std::to_string(kFormatVersion)},
                                           {"schema", schema_to_json(record.schema)},
                                           {"source", to_json_string(record.source)},
                                           {"version", std::to_string(record.version)}});
  crate.try_run(fmt::format(
      R"(CREATE TABLE IF NOT EXISTS {} ("name" TEXT, "record" TEXT INDEX OFF STORAGE WITH (columnstore = false), PRIMARY KEY ("name")) CLUSTERED INTO 1 SHARDS)",
      table));
  crate.try_run(
      fmt::format(
          R"(INSERT INTO {} ("name", "record") VALUES (?, ?) ON CONFLICT ("name") DO UPDATE SET "record" = excluded."record")",
          table),
      {{"args", to_json_list({crate.table, text})}});
}

void erase_record(const CrateClient& crate) {
  crate.try_run(fmt::format(R"(DELETE FROM {} WHERE "name" = ?)", crate.quoted(kRecords)),
                name_argument(crate));
}

}  // namespace deltaic
