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

#include "base/vectorize.h"

namespace deltaic {
namespace {

constexpr int64_t kLeastBlockBytes = 32 << 10;
constexpr int64_t kMostBlockBytes = 8 << 20;
constexpr int64_t kMostIdleBytes = 16 << 20;
constexpr size_t kMostIdleBlocks = 256;
constexpr int64_t kSmallJobBytes = 96 << 20;
constexpr int64_t kHeaderBytes = arrow::kDefaultBufferAlignment;  ///< Tells where a block is from.
constexpr uintptr_t kPageBytes = 4096;
constexpr int kPopulateForWriting = 23;  // MADV_POPULATE_WRITE, which older headers lack.

/// Fresh memory costs a scan more than decoding does. So blocks are reused, and new ones are mapped
/// by one call instead of a fault for each page. Arrow's default pool has huge pages, which are
/// cheaper still but would double a small job's memory, so it serves only large ones.
class BlockPool final : public arrow::ProxyMemoryPool {
 public:
  BlockPool() : ProxyMemoryPool(arrow::system_memory_pool()) {}

  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
    if (!is_block(size, alignment)) return system_.Allocate(size, alignment, out);
    *out = reuse(block_size(size));
    if (*out != nullptr) return arrow::Status::OK();
    const bool is_large_job = owned_bytes_ > kSmallJobBytes;
    arrow::MemoryPool* source = is_large_job ? arrow::default_memory_pool() : &system_;
    ARROW_RETURN_NOT_OK(source->Allocate(kHeaderBytes + block_size(size), out));
    if (!is_large_job)
      madvise(*out - (std::bit_cast<uintptr_t>(*out) % kPageBytes), size, kPopulateForWriting);
    store(*out, source);
    *out += kHeaderBytes;
    owned_bytes_ += block_size(size);
    return arrow::Status::OK();
  }

  arrow::Status Reallocate(int64_t old_size, int64_t size, int64_t alignment,
                           uint8_t** data) override {
    if (is_block(size, alignment) && is_block(old_size, alignment) &&
        block_size(size) == block_size(old_size))
      return arrow::Status::OK();
    uint8_t* const old = *data;
    ARROW_RETURN_NOT_OK(Allocate(size, alignment, data));
    std::memcpy(*data, old, std::min(old_size, size));
    Free(old, old_size, alignment);
    return arrow::Status::OK();
  }

  void Free(uint8_t* data, int64_t size, int64_t alignment) override {
    if (!is_block(size, alignment)) return system_.Free(data, size, alignment);
    const std::scoped_lock lock(mutex);
    idle_.push_front({data, block_size(size)});
    idle_bytes_ += idle_.front().size;
    for (; idle_bytes_ > kMostIdleBytes || idle_.size() > kMostIdleBlocks; idle_.pop_back()) {
      const Block oldest = idle_.back();
      uint8_t* const header = oldest.data - kHeaderBytes;
      load<arrow::MemoryPool*>(header)->Free(header, kHeaderBytes + oldest.size);
      idle_bytes_ -= oldest.size;
      owned_bytes_ -= oldest.size;
    }
  }

  static inline std::mutex mutex;

 private:
  struct Block {
    uint8_t* data;
    int64_t size;
  };

  static bool is_block(int64_t size, int64_t alignment) {
    return size >= kLeastBlockBytes && size <= kMostBlockBytes &&
           alignment == arrow::kDefaultBufferAlignment;
  }

  /// Rounds up to one of four sizes for each power of two.
  static int64_t block_size(int64_t size) {
    const auto step = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(size)) / 4);
    return (size + step - 1) / step * step;
  }

  uint8_t* reuse(int64_t size) {
    const std::scoped_lock lock(mutex);
    const auto block = std::ranges::find(idle_, size, &Block::size);
    if (block == idle_.end()) return nullptr;
    uint8_t* const data = block->data;
    idle_bytes_ -= size;
    idle_.erase(block);
    return data;
  }

  arrow::MemoryPool& system_ = *arrow::system_memory_pool();
  std::deque<Block> idle_;  ///< The most recently used first.
  int64_t idle_bytes_ = 0;
  std::atomic<int64_t> owned_bytes_ = 0;
};

}  // namespace

arrow::MemoryPool* memory_pool() {
  // Never destroyed, since buffers may be freed at any time. A forked child gets it unlocked.
  static auto* const kPool = [] {
    const auto unlock = [] { BlockPool::mutex.unlock(); };
    pthread_atfork([] { BlockPool::mutex.lock(); }, unlock, unlock);
    // Every buffer refers to this static of Arrow's, which threads may still use at exit.
    [[maybe_unused]] static const auto* const kKept =
        new std::shared_ptr(arrow::default_cpu_memory_manager());
    return new BlockPool();
  }();
  return kPool;
}

}  // namespace deltaic
