// Runs the stored inputs through their targets, without a fuzzer.
#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <iterator>

#include "targets.h"

namespace deltaic::fuzz {
namespace {

TEST_CASE("a stored input is refused if its name says so, and otherwise accepted") {
  for (const auto& named : targets()) {
    const auto folder = std::filesystem::path(DELTAIC_FUZZ_INPUTS) / named.first;
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
      std::ifstream file(path, std::ios::binary);
      const std::string input(std::istreambuf_iterator<char>(file), {});
      INFO(path.string());
      CHECK(accepts([&] { named.second(input); }) !=
            path.filename().string().starts_with("refused_"));
    }
  }
}

}  // namespace
}  // namespace deltaic::fuzz
