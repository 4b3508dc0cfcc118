// Runs Deltaic's own code as several processes on a simulated store, with faults, and checks the
// outcome against a model. Everything follows from the seed, so a seed replays its failure.
#include <fmt/ranges.h>

#include <string_view>

#include "audit.h"
#include "base/text.h"
#include "deltaic/connection.h"
#include "disk_store.h"
#include "log/log_end.h"
#include "rows.h"
#include "workload.h"

namespace deltaic::simulation {
namespace {

constexpr auto kUsage = R"(Usage: deltaic_simulation FIRST_SEED [LAST_SEED] [--trace]
Prints each seed that fails. --trace also prints every request, storage call and fault.
)";

/// Returns the first violation, if any. Days may pass between rounds, but not within one: like any
/// Delta writer, Deltaic needs an operation to take less time than the table's retention.
std::string simulate(uint64_t seed, bool traces, Counts& counts) {
  Scheduler scheduler(seed, traces);
  Dice& dice = scheduler.dice();
  probing() = dice.one_in(2) ? Probing() : Probing{.least_version = 0, .names_ahead = 1};
  Model model(scheduler, counts);
  Disk disk(scheduler, model);
  const Mount mount(disk);
  Plan plan(scheduler);
  Audit audit(model);
  scheduler.run(dice.between(1, 3), [&](Process&) { make_append(scheduler, model, plan); });
  for (int64_t rounds = dice.between(2, 3); rounds > 0 && model.violation().empty(); --rounds) {
    scheduler.run(dice.between(2, 4), [&](Process&) {
      for (int64_t left = dice.between(1, 2); left > 0; --left)
        make_request(scheduler, model, plan);
    });
    disk.settle();
    audit.run();
    scheduler.pause(dice.below(dice.pick({kHour, 2 * kDay, 8 * kDay})));
  }
  return model.violation();
}

int run(std::vector<std::string_view> arguments) {
  const bool traces = std::erase(arguments, "--trace") > 0;
  const auto first = arguments.empty() ? std::nullopt : parse_number<int64_t>(arguments.front());
  const auto last = arguments.empty() ? std::nullopt : parse_number<int64_t>(arguments.back());
  if (!first || !last || *first > *last || arguments.size() > 2) {
    fmt::print(stderr, "{}", kUsage);
    return 2;
  }
  // DuckDB starts here, or it would draw its temporary folder's name from the first seed.
  const BatchStream started = Connection(kWarehouse, simulated_settings()).sql("SELECT 1");
  Counts counts = {{"failed seeds", 0}};
  for (int64_t seed = *first; seed <= *last; ++seed) {
    ++counts["seeds"];
    if (const std::string violation = simulate(seed, traces, counts); !violation.empty()) {
      ++counts["failed seeds"];
      fmt::print("Seed {}: {}\n", seed, violation);
      std::fflush(stdout);
    }
  }
  fmt::print("{}\n", counts);
  return counts["failed seeds"] > 0 ? 1 : 0;
}

}  // namespace
}  // namespace deltaic::simulation

int main(int count, char** arguments) try {
  return deltaic::simulation::run({arguments + 1, arguments + count});
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
