#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "base/pending.h"
#include "connect/crate_client.h"
#include "deltaic/batch_stream.h"
#include "deltaic/schema.h"

namespace deltaic {

/// Runs a statement for each of many rows, a few requests at a time, and checks each row's result.
class BulkSender {
 public:
  /// The `columns` of each row fill the statement's parameters. `fate` ends each error's message.
  BulkSender(const CrateClient& crate, std::string statement, Schema schema,
             std::vector<size_t> columns, int64_t batch_size, std::string fate);

  /// Waits for what is under way, so that nothing arrives after a clean-up.
  ~BulkSender();
  BulkSender(const BulkSender&) = delete;
  BulkSender& operator=(const BulkSender&) = delete;

  void add(const arrow::RecordBatch& batch, int64_t row);

  /// Returns the number of rows that the statement affected.
  int64_t finish();

 private:
  struct Outcome {
    int64_t affected = 0;
    int64_t rejected = 0;
    int64_t unknown = 0;
    std::string reason;
  };

  static Outcome send(const CrateClient& crate, const std::string& statement, std::string rows,
                      int64_t count);
  void flush();
  void collect(size_t may_remain);

  const CrateClient& crate_;
  std::string statement_;
  Schema schema_;
  std::vector<size_t> columns_;
  int64_t most_rows_;
  std::string fate_;
  std::string rows_;
  int64_t row_count_ = 0;
  std::deque<Pending<Outcome>> under_way_;
  Outcome total_;
};

}  // namespace deltaic
