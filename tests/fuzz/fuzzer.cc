// libFuzzer's entry point, for the target that DELTAIC_FUZZ_TARGET names.
#include <cstdint>
#include <cstdlib>

#include "targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace deltaic::fuzz;
  static const Target kTarget = [] {
    const char* name = std::getenv("DELTAIC_FUZZ_TARGET");
    require(name != nullptr && targets().contains(name), "DELTAIC_FUZZ_TARGET names a target");
    return targets().at(name);
  }();
  accepts([&] { kTarget({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
