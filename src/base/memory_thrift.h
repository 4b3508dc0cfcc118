#pragma once

namespace deltaic {

/// While one exists, `memory_pool` takes no huge pages. They are the cheapest for results that a
/// caller keeps, but would double the memory of work that keeps freeing what it takes.
class MemoryThrift {
 public:
  MemoryThrift();
  ~MemoryThrift();
  MemoryThrift(const MemoryThrift&) = delete;
  MemoryThrift& operator=(const MemoryThrift&) = delete;
};

}  // namespace deltaic
