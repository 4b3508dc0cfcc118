#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "data/source.h"

namespace deltaic {

struct ScanColumn {
  size_t source;
  size_t column;

  auto operator<=>(const ScanColumn&) const = default;
};

/// A row of `to` matters only if its value is among those that the scan of `from` gives.
struct JoinLink {
  ScanColumn from;
  ScanColumn to;
};

/// Passes join keys from the scans that have ended to those that start later. DuckDB reads the
/// small side of a join first, but keeps its own filters from table functions. Any thread may call.
class KeyExchange {
 public:
  /// Begins an execution of the query.
  void reset(std::vector<JoinLink> links, const Settings& settings);

  /// A source that DuckDB binds twice takes no part, since its copies may give different rows.
  void note_binding(size_t source);

  /// Scans with the keys that are known by now, and collects those that scans yet to start can use.
  ScanTasks scan(size_t number, const Source& source, ScanRequest request);

 private:
  class Collector;

  std::mutex mutex_;
  std::vector<JoinLink> links_;
  size_t most_keys_ = 0;
  std::map<size_t, int> bindings_;
  std::set<size_t> started_;
  std::map<ScanColumn, std::shared_ptr<const KeySet>> known_;
};

}  // namespace deltaic
