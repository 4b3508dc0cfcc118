#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "base/interrupt.h"

namespace deltaic {

/// Worker threads that start on demand. Jobs must not wait for jobs that have not started.
class ThreadPool {
 public:
  /// The process's pool of that size. Do not keep it across a fork.
  static ThreadPool& with(int threads);

  /// The process's pool for work that mostly waits for a network.
  static ThreadPool& for_requests();

  explicit ThreadPool(int threads) : size_(threads) {}

  [[nodiscard]] int size() const { return size_; }

  /// Runs `job`, which must not throw, on a worker.
  void submit(std::function<void()> job);

  /// Calls `body` for 0 to count - 1 on this thread, helped by workers that are free. Throws the
  /// first failure once all running calls have ended. Calls may nest.
  void for_each(size_t count, const std::function<void(size_t)>& body);

  /// Lets running jobs end and starts no more, so that none outlives the libraries at exit.
  void quiesce();

 private:
  void work();

  const int size_;
  std::mutex mutex_;
  std::condition_variable job_ready_;
  std::condition_variable job_done_;
  std::deque<std::function<void()>> jobs_;
  int started_ = 0;
  int running_ = 0;
  bool stopped_ = false;
};

/// Quiesces every pool. It happens at exit, but a host that can should call it earlier.
void quiesce_pools();

/// Waits until `ready()`, unless the user interrupts. On a throw, `lock` is not held.
template <class Predicate>
void wait_interruptibly(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                        Predicate ready) {
  while (!changed.wait_for(lock, std::chrono::milliseconds(50), ready)) {
    lock.unlock();
    check_interrupt();
    lock.lock();
  }
}

}  // namespace deltaic
