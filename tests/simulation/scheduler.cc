#include "scheduler.h"

#include <algorithm>
#include <thread>
#include <vector>

#include "base/calendar.h"

namespace deltaic::simulation {
namespace {
constexpr int64_t kFirstDay = 20'000;
}  // namespace

Scheduler::Scheduler(uint64_t seed, bool traces)
    : dice_(seed), traces_(traces), time_((kFirstDay * kDay) + dice_.below(kDay)) {
  set_environment(this);
}

Scheduler::~Scheduler() { set_environment(nullptr); }

void Scheduler::run(int64_t count, const std::function<void(Process&)>& body) {
  for (int64_t i = 0; i < count; ++i) {
    Runner& runner = runners_.emplace_back();
    runner.process.name = fmt::format("p{}", i);
    runner.wakes_at = time_ + dice_.below(100);
  }
  pass_turn();
  std::vector<std::thread> threads;
  for (Runner& runner : runners_) {
    threads.emplace_back([&] {
      await_turn(runner);
      body(runner.process);
      runner.has_ended = true;
      pass_turn();
    });
  }
  for (std::thread& thread : threads) thread.join();
  runners_.clear();
}

Process* Scheduler::current() const { return running_ != nullptr ? &running_->process : nullptr; }

void Scheduler::pause(int64_t millis) {
  if (running_ == nullptr) {
    time_ += millis;
    return;
  }
  Runner& own = *running_;
  own.wakes_at = time_ + millis;
  pass_turn();
  await_turn(own);
}

void Scheduler::pass_turn() {
  Runner* next = nullptr;
  for (Runner& runner : runners_) {
    if (!runner.has_ended && (next == nullptr || runner.wakes_at < next->wakes_at)) next = &runner;
  }
  if (next != nullptr) time_ = std::max(time_, next->wakes_at);
  {
    const std::scoped_lock lock(mutex_);
    running_ = next;
  }
  if (next != nullptr) next->turn.notify_one();
}

void Scheduler::await_turn(Runner& runner) {
  std::unique_lock lock(mutex_);
  runner.turn.wait(lock, [&] { return running_ == &runner; });
}

void Scheduler::kill_all() {
  for (Runner& runner : runners_) runner.process.is_killed = true;
}

void Scheduler::print(const std::string& event) const {
  fmt::print("{} {:2} {}\n", format_timestamp(time_ * kMicrosPerMilli, ' ', Fraction::Millis),
             running_ != nullptr ? running_->process.name : "", event);
}

int64_t Scheduler::now_millis() {
  return time_ + (running_ != nullptr ? running_->process.skew : 0);
}

void Scheduler::sleep(std::chrono::microseconds time) {
  pause(std::chrono::ceil<std::chrono::milliseconds>(time).count());
}

void Scheduler::fill_randomly(std::span<unsigned char> bytes) {
  for (unsigned char& byte : bytes) byte = static_cast<unsigned char>(dice_.below(256));
}

}  // namespace deltaic::simulation
