#include "ops/rerun.h"

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>

#include "base/interrupt.h"

namespace deltaic {

void back_off(int lost) {
  constexpr int kFirstMicros = 2000;
  constexpr int kMostDoublings = 8;
  std::random_device random;
  const auto longest = static_cast<unsigned>(kFirstMicros << std::min(lost, kMostDoublings));
  std::this_thread::sleep_for(std::chrono::microseconds(random() % longest));
  check_interrupt();
}

}  // namespace deltaic
