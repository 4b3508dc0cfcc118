#include "connect/crate_bulk.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/fail.h"
#include "base/json_parser.h"
#include "connect/crate_types.h"

namespace deltaic {
namespace {

// Two requests of this size keep a server busy, and larger ones only take memory.
constexpr int64_t kMostRequestRows = 10'000;
constexpr size_t kMostRequestBytes = 8 << 20;
constexpr size_t kRequestsUnderWay = 2;

}  // namespace

BulkSender::BulkSender(const CrateClient& crate, std::string statement, Schema schema,
                       std::vector<size_t> columns, int64_t batch_size, std::string fate)
    : crate_(crate),
      statement_(std::move(statement)),
      schema_(std::move(schema)),
      columns_(std::move(columns)),
      most_rows_(std::min(batch_size, kMostRequestRows)),
      fate_(std::move(fate)) {}

BulkSender::~BulkSender() {
  for (const Pending<Outcome>& request : under_way_) request.wait();
}

void BulkSender::add(const arrow::RecordBatch& batch, int64_t row) {
  rows_ += rows_.empty() ? '[' : ',';
  JsonWriter out(rows_);
  out.begin_array();
  for (const size_t column : columns_)
    write_crate_value(out, *batch.columns()[column], row, schema_[column].type);
  out.end_array();
  if (++row_count_ == most_rows_ || rows_.size() >= kMostRequestBytes) flush();
}

int64_t BulkSender::finish() {
  flush();
  collect(0);
  return total_.affected;
}

void BulkSender::flush() {
  if (row_count_ == 0) return;
  collect(kRequestsUnderWay - 1);
  check_interrupt();
  under_way_.emplace_back([this, rows = std::exchange(rows_, {}) + ']',
                           count = std::exchange(row_count_, 0)]() mutable {
    return send(crate_, statement_, std::move(rows), count);
  });
}

void BulkSender::collect(size_t may_remain) {
  const auto has_failed = [&] { return total_.rejected + total_.unknown > 0; };
  for (; under_way_.size() > (has_failed() ? 0 : may_remain); under_way_.pop_front()) {
    const Outcome& outcome = under_way_.front().get();
    total_ = {total_.affected + outcome.affected, total_.rejected + outcome.rejected,
              total_.unknown + outcome.unknown,
              total_.reason.empty() ? outcome.reason : total_.reason};
  }
  if (!has_failed()) return;
  fail(total_.unknown > 0 ? ErrorCode::CommitUnknown : ErrorCode::ConstraintViolated,
       "CrateDB did not take every row (accepted: {}, rejected: {}, unknown: {}). {}. {}",
       total_.affected, total_.rejected, total_.unknown, total_.reason, fate_);
}

BulkSender::Outcome BulkSender::send(const CrateClient& crate, const std::string& statement,
                                     std::string rows, int64_t count) try {
  JsonMembers arguments;
  arguments["bulk_args"] = std::move(rows);
  const HttpResponse answer =
      require_ok(crate.send(statement, std::move(arguments), false), "send rows");
  Outcome outcome{.unknown = count, .reason = "Its answer has too few results"};
  JsonParser parser;
  json::document document = parser.parse(answer.text());
  for (auto result : document["results"].get_array()) {
    const int64_t affected = result["rowcount"].get_int64();
    --outcome.unknown;
    if (affected >= 0) {
      outcome.affected += affected;
      continue;
    }
    std::string_view reason;
    if (result["error"]["message"].get(reason) != simdjson::SUCCESS) reason = "It gave no reason";
    // Deleting a key that is not there is reported as a failure.
    const bool was_absent =
        statement.starts_with("DELETE") && reason.starts_with("DocumentMissing");
    if (!was_absent && ++outcome.rejected == 1) outcome.reason = reason;
  }
  if (outcome.rejected + outcome.unknown == 0) outcome.reason.clear();
  return outcome;
} catch (const simdjson::simdjson_error&) {
  return {.unknown = count, .reason = "Its answer cannot be read"};
} catch (const Error& error) {
  const bool is_unknown = error.code() == ErrorCode::CommitUnknown;
  return {0, is_unknown ? 0 : count, is_unknown ? count : 0, error.what()};
}

}  // namespace deltaic
