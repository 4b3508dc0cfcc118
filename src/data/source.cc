#include "data/source.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <list>

#include "base/process.h"

namespace deltaic {
namespace {

constexpr int64_t kReadAheadBytesPerThread = int64_t{96} << 20;
constexpr size_t kOpenTasksPerThread = 3;

/// Workers advance tasks one batch at a time and never wait, so a slow reader blocks no thread.
class Scheduler : public std::enable_shared_from_this<Scheduler> {
 public:
  Scheduler(std::function<BatchIterator()> next_task, const Settings& settings)
      : next_task_(std::move(next_task)),
        pool_(ThreadPool::with(settings.threads)),
        budget_(std::min(settings.memory_limit / 8, settings.threads * kReadAheadBytesPerThread)) {}

  Batch next() {
    std::unique_lock lock(mutex_);
    while (true) {
      start_workers(lock);
      wait_interruptibly(changed_, lock, [&] {
        return tasks_.empty() ? exhausted_
                              : !tasks_.front().ready.empty() || tasks_.front().finished;
      });
      if (tasks_.empty()) return nullptr;
      Task& head = tasks_.front();
      if (!head.ready.empty()) {
        auto [batch, bytes] = std::move(head.ready.front());
        head.ready.pop_front();
        buffered_bytes_ -= bytes;
        start_workers(lock);
        return batch;
      }
      if (head.failure) std::rethrow_exception(head.failure);
      tasks_.pop_front();
    }
  }

  /// Returns once no worker touches the tasks any more.
  void cancel() {
    std::unique_lock lock(mutex_);
    cancelled_ = true;
    changed_.wait_for(lock, std::chrono::seconds(2),
                      [&] { return std::ranges::none_of(tasks_, &Task::busy); });
  }

 private:
  struct Task {
    BatchIterator batches;  ///< Empty until the task has been opened.
    std::deque<std::pair<Batch, int64_t>> ready;
    std::exception_ptr failure;
    bool busy = false;
    bool finished = false;
  };

  /// The earliest task that may advance. Only the first may pass the budget, and only by a batch.
  Task* runnable() {
    if (cancelled_) return nullptr;
    const bool has_room = buffered_bytes_ < budget_;
    for (Task& task : tasks_) {
      const bool awaited = &task == &tasks_.front() && task.ready.empty();
      if (!task.busy && !task.finished && (has_room || awaited)) return &task;
    }
    if (exhausted_ || opening_ || !has_room || tasks_.size() >= kOpenTasksPerThread * pool_.size())
      return nullptr;
    opening_ = true;
    return &tasks_.emplace_back();
  }

  /// Lets go of the lock meanwhile, since a worker's first step is to take it.
  void start_workers(std::unique_lock<std::mutex>& lock) {
    if (workers_ == pool_.size() || runnable() == nullptr) return;
    ++workers_;
    lock.unlock();
    pool_.submit([self = shared_from_this()] { self->work(); });
    lock.lock();
  }

  void work() {
    std::unique_lock lock(mutex_);
    while (Task* task = runnable()) {
      task->busy = true;
      const bool opens = !task->batches;
      start_workers(lock);
      lock.unlock();
      Batch batch;
      std::exception_ptr failure;
      try {
        if (opens) {
          task->batches = next_task_();
        } else if (batch = task->batches(); !batch) {
          task->batches = nullptr;
        }
      } catch (...) {
        failure = std::current_exception();
      }
      const int64_t bytes = batch ? batch_bytes(*batch) : 0;
      lock.lock();
      task->busy = false;
      task->failure = failure;
      task->finished = failure || !task->batches;
      if (opens) {
        opening_ = false;
        exhausted_ = task->finished;
      }
      if (batch && batch->num_rows() > 0) {
        task->ready.emplace_back(std::move(batch), bytes);
        buffered_bytes_ += bytes;
      }
      if (task == &tasks_.front() || cancelled_) changed_.notify_all();
    }
    --workers_;
  }

  std::function<BatchIterator()> next_task_;
  ThreadPool& pool_;
  const int64_t budget_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Task> tasks_;
  int64_t buffered_bytes_ = 0;
  int workers_ = 0;
  bool opening_ = false;
  bool exhausted_ = false;
  bool cancelled_ = false;
};

/// The reader's hold on a scheduler, which stops it when released.
class Reader {
 public:
  explicit Reader(std::shared_ptr<Scheduler> scheduler) : scheduler_(std::move(scheduler)) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  ~Reader() {
    if (!process_.forked()) scheduler_->cancel();
  }

  Batch next() {
    process_.require_same_process();
    return scheduler_->next();
  }

 private:
  std::shared_ptr<Scheduler> scheduler_;
  ProcessTag process_;
};

}  // namespace

BatchStream stream_tasks(ScanTasks tasks, std::shared_ptr<arrow::Schema> schema,
                         const Settings& settings) {
  auto reader =
      std::make_shared<Reader>(std::make_shared<Scheduler>(std::move(tasks.next), settings));
  return {std::move(schema), [reader] { return reader->next(); }, std::move(tasks.progress)};
}

BatchStream stream_source(const Source& source, ScanRequest request, const Settings& settings) {
  request.helpers = &ThreadPool::with(settings.threads);
  request.batch_bytes = batch_bytes_for(settings);
  return stream_tasks(source.scan(request),
                      to_arrow(select_fields(source.schema(), request.columns), request.layout),
                      settings);
}

int64_t batch_bytes_for(const Settings& settings) {
  return std::min(kLargestBatchBytes, settings.memory_limit / 64 / settings.threads);
}

ScanTasks map_batches(ScanTasks tasks, const std::function<Batch(const Batch&)>& change) {
  tasks.next = [next = std::move(tasks.next), change]() -> BatchIterator {
    BatchIterator task = next();
    if (!task) return task;
    return [task, change] {
      const Batch batch = task();
      return batch ? change(batch) : nullptr;
    };
  };
  return tasks;
}

}  // namespace deltaic
