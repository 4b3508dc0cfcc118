#include "ops/rerun.h"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>

#include "base/environment.h"
#include "base/interrupt.h"

namespace deltaic {

void back_off(int lost) {
  constexpr int kFirstMicros = 2000;
  constexpr int kMostDoublings = 8;
  std::array<unsigned char, sizeof(unsigned)> random{};
  environment().fill_randomly(random);
  const auto longest = static_cast<unsigned>(kFirstMicros << std::min(lost, kMostDoublings));
  environment().sleep(std::chrono::microseconds(std::bit_cast<unsigned>(random) % longest));
  check_interrupt();
}

}  // namespace deltaic
