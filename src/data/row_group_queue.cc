#include "data/row_group_queue.h"

namespace deltaic {

class RowGroupQueue::Lane {
 public:
  Lane(FileSet& files, NullableMap partition) : output(files, std::move(partition)) {}

  struct Encoded {
    EncodedRowGroup group;
    bool ends_file;
  };

  FileSet::Output output;
  int64_t submitted = 0;
  int64_t written = 0;
  std::map<int64_t, Encoded> waiting;  ///< By turn. Whoever finds the next one there writes it.
};

RowGroupQueue::~RowGroupQueue() {
  std::unique_lock lock(mutex_);
  failure_ = std::make_exception_ptr(Error(ErrorCode::Cancelled, "The write was abandoned"));
  changed_.wait(lock, [&] { return running_ == 0; });
}

std::shared_ptr<RowGroupQueue::Lane> RowGroupQueue::open_lane(NullableMap partition) {
  return std::make_shared<Lane>(files_, std::move(partition));
}

void RowGroupQueue::submit(const std::shared_ptr<Lane>& lane, std::vector<RowSlice> slices,
                           bool ends_file) {
  wait_until([&] { return unwritten_ < std::max(pool_.size(), 2); });
  {
    const std::scoped_lock lock(mutex_);
    ++running_;
    ++unwritten_;
  }
  pool_.submit([this, own = lane, turn = lane->submitted++, slices = std::move(slices),
                ends_file]() mutable {
    std::exception_ptr failure;
    try {
      run(*own, turn, std::move(slices), ends_file);
    } catch (...) {
      failure = std::current_exception();
    }
    own = nullptr;
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = failure;
    --running_;
    changed_.notify_all();
  });
}

void RowGroupQueue::wait_until(const std::function<bool()>& ready) {
  std::unique_lock lock(mutex_);
  wait_interruptibly(changed_, lock, [&] { return failure_ || running_ == 0 || ready(); });
  if (failure_) std::rethrow_exception(failure_);
}

void RowGroupQueue::run(Lane& lane, int64_t turn, std::vector<RowSlice> slices, bool ends_file) {
  std::unique_lock lock(mutex_);
  if (failure_) return;
  lock.unlock();
  Lane::Encoded encoded{
      slices.empty() ? EncodedRowGroup() : encode_row_group(files_.layout(), slices, pool_),
      ends_file};
  slices.clear();
  lock.lock();
  lane.waiting.emplace(turn, std::move(encoded));
  while (auto next = lane.waiting.extract(lane.written)) {
    lock.unlock();
    if (next.mapped().group.rows > 0) lane.output.append(std::exchange(next.mapped().group, {}));
    if (next.mapped().ends_file) lane.output.end_file();
    lock.lock();
    ++lane.written;
    --unwritten_;
    changed_.notify_all();
  }
}

}  // namespace deltaic
