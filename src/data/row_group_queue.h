#pragma once

#include "base/memory_thrift.h"
#include "data/file_set.h"

namespace deltaic {

/// Encodes row groups on all cores, and appends those of each partition in the order given.
class RowGroupQueue {
 public:
  RowGroupQueue(FileSet& files, int threads) : files_(files), pool_(ThreadPool::with(threads)) {}

  /// Waits for work that has started, and abandons the rest.
  ~RowGroupQueue();
  RowGroupQueue(const RowGroupQueue&) = delete;
  RowGroupQueue& operator=(const RowGroupQueue&) = delete;

  /// A partition's place in the queue.
  class Lane;
  std::shared_ptr<Lane> open_lane(NullableMap partition);

  /// Waits while all cores are busy. `slices` may be empty. Throws an earlier failure.
  void submit(const std::shared_ptr<Lane>& lane, std::vector<RowSlice> slices, bool ends_file);

  /// Waits until `ready()` or until the queue is empty. Throws an earlier failure.
  void wait_until(const std::function<bool()>& ready);

 private:
  void run(Lane& lane, int64_t turn, std::vector<RowSlice> slices, bool ends_file);

  MemoryThrift thrift_;
  FileSet& files_;
  ThreadPool& pool_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int running_ = 0;    ///< Jobs given to the pool.
  int unwritten_ = 0;  ///< Row groups that are not yet in their file.
  std::exception_ptr failure_;
};

}  // namespace deltaic
