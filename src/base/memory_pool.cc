#include "base/memory_pool.h"

#include <arrow/device.h>
#include <arrow/memory_pool.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <deque>
#include <mutex>
#include <utility>

#include "base/memory_thrift.h"

namespace deltaic {
namespace {

constexpr int64_t kAlignment = arrow::kDefaultBufferAlignment;
constexpr int64_t kLeastBlockBytes = 32 << 10;
constexpr int64_t kMostBlockBytes = 8 << 20;
constexpr int64_t kSpareBytes = 16 << 20;
constexpr size_t kMostIdleBlocks = 1024;
constexpr int64_t kSmallJobBytes = 80 << 20;
constexpr uintptr_t kPageBytes = 4096;
constexpr int kPopulateForWriting = 23;  // MADV_POPULATE_WRITE, which older headers lack.

bool is_block(int64_t size) { return size > kLeastBlockBytes && size <= kMostBlockBytes; }

/// With the padding that aligns it, a block has one of four sizes for each power of two.
int64_t room_for(int64_t size) {
  if (!is_block(size)) return size;
  const auto step = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(size)) / 4);
  return ((size + (4 * kAlignment) + step - 1) / step * step) - (4 * kAlignment);
}

/// Where new memory comes from. Arrow's default pool has huge pages, which are cheap but would
/// double a small job's memory. So the system serves a process until it has kept much at once.
/// Its addresses are odd multiples of the alignment, and the other pool's even ones.
class FreshMemory {
 public:
  arrow::Status allocate(int64_t size, bool is_thrifty, uint8_t** out) {
    if (!is_thrifty && system_bytes_ + size > kSmallJobBytes) is_large_job_ = true;
    if (!is_thrifty && is_large_job_)
      return arrow::default_memory_pool()->Allocate(size, 2 * kAlignment, out);
    ARROW_RETURN_NOT_OK(system_.Allocate(kAlignment + size, 2 * kAlignment, out));
    // One call maps what would take a fault for each page.
    if (size > kLeastBlockBytes && size < 2 * kMostBlockBytes)
      madvise(*out - (std::bit_cast<uintptr_t>(*out) % kPageBytes), size, kPopulateForWriting);
    *out += kAlignment;
    system_bytes_ += size;
    return arrow::Status::OK();
  }

  void free(uint8_t* data, int64_t size) {
    if (std::bit_cast<uintptr_t>(data) % (2 * kAlignment) == 0)
      return arrow::default_memory_pool()->Free(data, size, 2 * kAlignment);
    system_.Free(data - kAlignment, kAlignment + size, 2 * kAlignment);
    system_bytes_ -= size;
  }

 private:
  arrow::MemoryPool& system_ = *arrow::system_memory_pool();
  std::atomic<int64_t> system_bytes_ = 0;
  std::atomic<bool> is_large_job_ = false;
};

/// Fresh memory costs a scan more than decoding does, so blocks of middling size are reused.
class BlockPool final : public arrow::ProxyMemoryPool {
 public:
  BlockPool() : ProxyMemoryPool(arrow::system_memory_pool()) {}

  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
    if (size <= 0 || alignment != kAlignment)
      return ProxyMemoryPool::Allocate(size, alignment, out);
    *out = is_block(size) ? reuse(room_for(size)) : nullptr;
    if (*out != nullptr) return arrow::Status::OK();
    return fresh_.allocate(room_for(size), thrifts_ > 0, out);
  }

  arrow::Status Reallocate(int64_t old_size, int64_t size, int64_t alignment,
                           uint8_t** data) override {
    if (alignment == kAlignment && room_for(size) == room_for(old_size)) return arrow::Status::OK();
    uint8_t* moved = nullptr;
    ARROW_RETURN_NOT_OK(Allocate(size, alignment, &moved));
    std::memcpy(moved, *data, std::min(old_size, size));
    Free(std::exchange(*data, moved), old_size, alignment);
    return arrow::Status::OK();
  }

  void Free(uint8_t* data, int64_t size, int64_t alignment) override {
    if (size <= 0 || alignment != kAlignment) return ProxyMemoryPool::Free(data, size, alignment);
    if (!is_block(size)) return fresh_.free(data, size);
    const std::scoped_lock lock(mutex);
    idle_.push_front({data, room_for(size)});
    idle_bytes_ += idle_.front().size;
    if (thrifts_ > 0) below_peak_bytes_ += idle_.front().size;
    trim();
  }

  void ReleaseUnused() override {
    {
      const std::scoped_lock lock(mutex);
      while (!idle_.empty()) release_oldest();
    }
    ProxyMemoryPool::ReleaseUnused();
  }

  void count_thrifts(int change) {
    const std::scoped_lock lock(mutex);
    thrifts_ += change;
    if (thrifts_ == 0) below_peak_bytes_ = 0;
    trim();
  }

  static inline std::mutex mutex;

 private:
  struct Block {
    uint8_t* data;
    int64_t size;
  };

  uint8_t* reuse(int64_t size) {
    const std::scoped_lock lock(mutex);
    below_peak_bytes_ = std::max<int64_t>(below_peak_bytes_ - size, 0);
    const auto block = std::ranges::find(idle_, size, &Block::size);
    uint8_t* const data = block != idle_.end() ? block->data : nullptr;
    if (data != nullptr) {
      idle_bytes_ -= size;
      idle_.erase(block);
    }
    trim();
    return data;
  }

  void trim() {
    while (idle_bytes_ > kSpareBytes + below_peak_bytes_ || idle_.size() > kMostIdleBlocks)
      release_oldest();
  }

  void release_oldest() {
    fresh_.free(idle_.back().data, idle_.back().size);
    idle_bytes_ -= idle_.back().size;
    idle_.pop_back();
  }

  FreshMemory fresh_;
  std::deque<Block> idle_;  ///< The most recently used first.
  int64_t idle_bytes_ = 0;
  std::atomic<int> thrifts_ = 0;
  int64_t below_peak_bytes_ = 0;  ///< Thrifty work will need these again, so they may stay idle.
};

BlockPool& block_pool() {
  // Never destroyed, since buffers may be freed at any time. A forked child gets it unlocked.
  static auto* const kPool = [] {
    const auto unlock = [] { BlockPool::mutex.unlock(); };
    pthread_atfork([] { BlockPool::mutex.lock(); }, unlock, unlock);
    // Every buffer refers to this static of Arrow's, which threads may still use at exit.
    [[maybe_unused]] static const auto* const kKept =
        new std::shared_ptr(arrow::default_cpu_memory_manager());
    return new BlockPool();
  }();
  return *kPool;
}

}  // namespace

arrow::MemoryPool* memory_pool() { return &block_pool(); }

MemoryThrift::MemoryThrift() { block_pool().count_thrifts(1); }
MemoryThrift::~MemoryThrift() { block_pool().count_thrifts(-1); }

}  // namespace deltaic
