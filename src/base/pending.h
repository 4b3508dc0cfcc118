#pragma once

#include <functional>
#include <future>
#include <memory>
#include <utility>

#include "base/thread_pool.h"

namespace deltaic {

/// Work that starts in the background, on the pool for requests. Whoever needs the result before a
/// worker is free does the work itself, so waiting cannot deadlock. Work that has not started when
/// the last copy goes is never done, and work that has is not waited for.
template <class T>
class Pending {
 public:
  Pending() = default;

  explicit Pending(std::function<T()> work)
      : result_(std::make_shared<std::shared_future<T>>(
            std::async(std::launch::deferred, std::move(work)))) {
    ThreadPool::for_requests().submit([weak = std::weak_ptr(result_)] {
      if (const auto result = weak.lock()) result->wait();
    });
  }

  explicit operator bool() const { return result_ != nullptr; }

  /// Throws what the work threw.
  decltype(auto) get() const { return result_->get(); }
  void wait() const { result_->wait(); }

 private:
  std::shared_ptr<std::shared_future<T>> result_;
};

}  // namespace deltaic
