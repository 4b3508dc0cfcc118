#pragma once

#include <fmt/format.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>

#include "base/environment.h"
#include "dice.h"

namespace deltaic::simulation {

constexpr int64_t kHour = 3'600'000;
constexpr int64_t kDay = 24 * kHour;

/// No clock is further than this from the true time.
constexpr int64_t kMostSkew = 2 * kHour;

struct Request;

struct Process {
  std::string name;
  int64_t skew = 0;
  Request* request = nullptr;  ///< What it is doing.
  /// A killed process unwinds, but none of its calls has an effect any more.
  bool is_killed = false;
  bool met_fault = false;
};

/// Time, chance and turns. Each process has a thread, but only one runs at any moment, and which
/// one follows from the seed alone.
class Scheduler final : public Environment {
 public:
  Scheduler(uint64_t seed, bool traces);
  ~Scheduler() override;
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  /// Runs `body` as so many processes, until all have ended.
  void run(int64_t count, const std::function<void(Process&)>& body);

  /// Null outside `run`.
  [[nodiscard]] Process* current() const;

  /// Lets the others run for so long.
  void pause(int64_t millis);
  void kill_all();

  [[nodiscard]] int64_t true_time() const { return time_; }
  Dice& dice() { return dice_; }

  template <class... Arguments>
  void trace(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    if (traces_) print(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  int64_t now_millis() override;
  void sleep(std::chrono::microseconds time) override;
  void fill_randomly(std::span<unsigned char> bytes) override;
  [[nodiscard]] bool has_workers() const override { return false; }

 private:
  struct Runner {
    Process process;
    int64_t wakes_at = 0;
    bool has_ended = false;
    std::condition_variable turn;
  };

  void print(const std::string& event) const;
  void pass_turn();
  void await_turn(Runner& runner);

  Dice dice_;
  bool traces_;
  int64_t time_;
  std::deque<Runner> runners_;
  std::mutex mutex_;
  Runner* running_ = nullptr;
};

}  // namespace deltaic::simulation
