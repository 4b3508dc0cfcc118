#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

namespace deltaic::simulation {

/// The one source of chance in a run. The standard's distributions differ between libraries, so
/// they are not used.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  int64_t below(int64_t end) { return static_cast<int64_t>(engine_() % end); }
  int64_t between(int64_t least, int64_t most) { return least + below(most - least + 1); }

  /// Never, for 0.
  bool one_in(int64_t count) { return count > 0 && below(count) == 0; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace deltaic::simulation
