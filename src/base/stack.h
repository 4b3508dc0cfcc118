#pragma once

// Lets deep recursion go on when its thread has a small stack, as Java's and Ruby's do.

#include <future>
#include <utility>

namespace deltaic {

bool is_stack_low();

/// Runs `work` on a thread of its own, and waits. It must not depend on which thread that is.
template <class Work>
[[gnu::noinline]] auto on_fresh_stack(Work work) {
  return std::async(std::launch::async, std::move(work)).get();
}

}  // namespace deltaic
