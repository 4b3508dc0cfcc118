#include "base/thread_pool.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <thread>

#include "base/environment.h"
#include "base/fail.h"
#include "base/process.h"

namespace deltaic {
namespace {

constexpr int kMaxThreads = 4096;
constexpr int kRequestThreads = 32;

struct Pools {
  std::mutex mutex;
  std::map<int, ThreadPool> by_size;  ///< The one for requests is at 0.
};

ThreadPool& pool_at(int key, int threads) {
  [[maybe_unused]] static const int kRegistered = std::atexit(quiesce_pools);
  auto& pools = per_process<Pools>();
  const std::scoped_lock lock(pools.mutex);
  return pools.by_size.try_emplace(key, threads).first->second;
}

/// The shared state of one `for_each`. A helper that starts late finds nothing left to claim.
class Loop {
 public:
  Loop(size_t count, const std::function<void(size_t)>& body) : count_(count), body_(body) {}

  void run() {
    std::unique_lock lock(mutex_);
    while (next_ < count_ && !failure_) {
      const size_t index = next_++;
      ++active_;
      lock.unlock();
      std::exception_ptr failure;
      try {
        body_(index);
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      if (!failure_) failure_ = failure;
      --active_;
    }
    if (active_ == 0) idle_.notify_all();
  }

  void join() {
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [&] { return active_ == 0; });
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  const size_t count_;
  const std::function<void(size_t)>& body_;
  std::mutex mutex_;
  std::condition_variable idle_;
  size_t next_ = 0;
  int active_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

ThreadPool& ThreadPool::with(int threads) {
  if (threads < 1 || threads > kMaxThreads) {
    fail(ErrorCode::InvalidArgument, "threads must be from 1 to {}, not {}", kMaxThreads, threads);
  }
  return pool_at(threads, threads);
}

ThreadPool& ThreadPool::for_requests() { return pool_at(0, kRequestThreads); }

void ThreadPool::submit(std::function<void()> job) {
  if (!environment().has_workers()) return job();
  {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
    if (started_ < size_ && running_ + std::ssize(jobs_) > started_) {
      std::thread([this] { work(); }).detach();
      ++started_;
    }
  }
  job_ready_.notify_one();
}

void ThreadPool::for_each(size_t count, const std::function<void(size_t)>& body) {
  if (count == 0) return;
  const size_t others = std::min(count, static_cast<size_t>(size_)) - 1;
  const auto loop = std::make_shared<Loop>(count, body);
  for (size_t i = 0; i < others; ++i) submit([loop] { loop->run(); });
  loop->run();
  loop->join();
}

void ThreadPool::quiesce() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  job_done_.wait_for(lock, std::chrono::seconds(2), [&] { return running_ == 0; });
}

void ThreadPool::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    job_ready_.wait(lock, [&] { return !jobs_.empty() && !stopped_; });
    auto job = std::move(jobs_.front());
    jobs_.pop_front();
    ++running_;
    lock.unlock();
    job();
    job = nullptr;
    lock.lock();
    --running_;
    job_done_.notify_all();
  }
}

void quiesce_pools() {
  auto& pools = per_process<Pools>();
  const std::scoped_lock lock(pools.mutex);
  for (auto& [size, pool] : pools.by_size) pool.quiesce();
}

}  // namespace deltaic
