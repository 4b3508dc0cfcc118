#pragma once

#include <map>
#include <mutex>

#include "engine/coded_source.h"
#include "engine/key_exchange.h"

namespace deltaic {

class Translator;
struct Query;
struct TableName;

/// What DuckDB's callbacks need of a running query. They find it by a handle in the SQL.
class QueryState {
 public:
  QueryState();
  ~QueryState();
  QueryState(const QueryState&) = delete;
  QueryState& operator=(const QueryState&) = delete;

  static QueryState& find(int64_t handle);
  [[nodiscard]] int64_t handle() const { return handle_; }

  /// Runs a callback's body. DuckDB keeps only the text of an exception, so it is also kept here.
  template <class Body>
  void guard(Body body) {
    try {
      body();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      throw;
    }
  }

  /// Also forgets it.
  void rethrow_own_failure();

  std::vector<SourcePtr> sources;
  std::map<size_t, Predicate> pushed_filters;  ///< By source, for EXPLAIN.
  std::map<const TableName*, std::shared_ptr<const Query>> views;
  std::map<const TableName*, size_t> source_numbers;  ///< Valid while the query is translated.
  std::shared_ptr<StringCodes> codes = std::make_shared<StringCodes>();
  Translator* translator = nullptr;  ///< Set while the probes are bound.
  Settings settings;
  bool estimates_rows = false;

  /// Whether DuckDB may leave filters to the scan. It forgets them when it copies a scan, as it
  /// does for windows and CTEs.
  bool scans_own_filters = false;
  KeyExchange keys;

 private:
  int64_t handle_;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

}  // namespace deltaic
