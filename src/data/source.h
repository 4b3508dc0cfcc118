#pragma once

#include "base/thread_pool.h"
#include "deltaic/batch_stream.h"
#include "deltaic/settings.h"
#include "protocol/arrow_types.h"
#include "protocol/predicate.h"

namespace deltaic {

constexpr int64_t kLargestBatchBytes = 32 << 20;

/// The size of batch that lets every thread scan within a small share of the memory limit.
int64_t batch_bytes_for(const Settings& settings);

class KeySet;

struct ScanRequest {
  std::vector<size_t> columns;  ///< Positions in the source's schema.
  Predicate filter;             ///< Its opaque parts are taken as true.
  Predicate hint;               ///< Rows that fail it may be skipped, but need not be.
  std::vector<std::pair<size_t, std::shared_ptr<const KeySet>>>
      keys;  ///< Likewise rows with other values in these columns.
  Layout layout = Layout::Views;
  std::vector<size_t> dictionaries;          ///< String columns that may come as dictionary arrays.
  int64_t batch_bytes = kLargestBatchBytes;  ///< Roughly, as the files store them.
  int least_tasks = 1;                       ///< Wanted, if the rows can be divided cheaply.
  ThreadPool* helpers = nullptr;             ///< Lets a task use idle workers.
};

/// A scan cut into tasks, which may run in parallel. In order, they give the rows in order.
struct ScanTasks {
  /// The next task, or an empty function at the end. For one thread at a time.
  std::function<BatchIterator()> next;

  /// For any thread. May be empty.
  BatchStream::Progress progress;
};

/// Rows with Delta's types: a table or some files.
class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual const Schema& schema() const = 0;

  /// Whether the filter of a request may test the column.
  [[nodiscard]] virtual bool can_filter(size_t /*column*/) const { return false; }

  /// The layout that it produces without a conversion.
  [[nodiscard]] virtual Layout cheapest_layout() const { return Layout::Offsets; }

  /// For ordering joins. It is exact for rows in memory, and for files that Deltaic has just
  /// written.
  [[nodiscard]] virtual int64_t estimated_rows() const = 0;

  /// What a scan with the filter would read, for people.
  [[nodiscard]] virtual std::string explain(const Predicate& /*filter*/) const {
    return "of all rows";
  }

  /// The tasks keep alive what they need.
  [[nodiscard]] virtual ScanTasks scan(const ScanRequest& request) const = 0;
};

using SourcePtr = std::shared_ptr<const Source>;

/// Runs a scan's tasks on all cores, a bounded distance ahead of the reader, keeping their order.
BatchStream stream_tasks(ScanTasks tasks, std::shared_ptr<arrow::Schema> schema,
                         const Settings& settings);

BatchStream stream_source(const Source& source, ScanRequest request, const Settings& settings);

/// The same tasks with each batch changed. Each task has a copy of `change`, and so of its state.
ScanTasks map_batches(ScanTasks tasks, const std::function<Batch(const Batch&)>& change);

}  // namespace deltaic
