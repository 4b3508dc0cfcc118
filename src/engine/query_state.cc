#include "engine/query_state.h"

#include <utility>

#include "base/process.h"

namespace deltaic {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<int64_t, QueryState*> states;
  int64_t next_handle = 0;
};

}  // namespace

QueryState::QueryState() {
  auto& registry = per_process<Registry>();
  const std::scoped_lock lock(registry.mutex);
  handle_ = registry.next_handle++;
  registry.states[handle_] = this;
}

QueryState::~QueryState() {
  auto& registry = per_process<Registry>();
  const std::scoped_lock lock(registry.mutex);
  registry.states.erase(handle_);
}

QueryState& QueryState::find(int64_t handle) {
  auto& registry = per_process<Registry>();
  const std::scoped_lock lock(registry.mutex);
  return *registry.states.at(handle);
}

void QueryState::rethrow_own_failure() {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace deltaic
