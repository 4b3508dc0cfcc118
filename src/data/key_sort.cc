#include "data/key_sort.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>

#include <algorithm>
#include <bit>
#include <deque>
#include <filesystem>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/thread_pool.h"
#include "data/convert.h"
#include "data/counting_sort.h"
#include "data/spill.h"

namespace deltaic {
namespace {

constexpr int64_t kMostSortedBytes = 48 << 20;
constexpr int64_t kMostHeldBytes = 64 << 20;
constexpr unsigned kMostBucketBits = 8;
constexpr unsigned kDigitBits = 11;

std::span<const int64_t> keys_of(const arrow::RecordBatch& batch) {
  return {batch.column_data().back()->GetValues<int64_t>(1), static_cast<size_t>(batch.num_rows())};
}

unsigned width_of(KeyRange keys) {
  return std::bit_width(static_cast<uint64_t>(keys.greatest - keys.least));
}

/// Some bits of a key's distance from the least.
struct Digit {
  int64_t least;
  unsigned shift;
  unsigned bits;

  size_t operator()(int64_t key) const {
    return (static_cast<uint64_t>(key - least) >> shift) & ((size_t{1} << bits) - 1);
  }
};

/// Orders `rows` stably by a digit of their keys, and returns where each of its values ends.
std::vector<uint32_t> sort_by(Digit digit, std::span<const int64_t> keys,
                              std::vector<uint32_t>& rows) {
  std::vector<uint32_t> sorted(keys.size());
  auto ends = counting_sort(
      keys.size(), [&](uint32_t i) { return rows.empty() ? i : rows[i]; }, size_t{1} << digit.bits,
      [=](uint32_t row) { return digit(keys[row]); }, sorted.data());
  rows = std::move(sorted);
  return ends;
}

/// The rows of one range of keys: first those in memory, then those on the disk.
struct Bucket {
  Batch next() {
    if (!held.empty()) {
      Batch batch = std::move(held.front());
      held.pop_front();
      return batch;
    }
    if (spill && !spilled) spilled = spill->drain(number);
    return spilled ? spilled() : nullptr;
  }

  KeyRange keys;
  int64_t bytes = 0;
  std::deque<Batch> held;
  std::shared_ptr<Spill> spill;
  size_t number = 0;
  BatchIterator spilled;
};

Batch sort_in_memory(Bucket& bucket) {
  std::vector<Batch> batches;
  while (Batch batch = bucket.next()) batches.push_back(std::move(batch));
  if (batches.empty()) return nullptr;
  const Batch all = unwrap(unwrap(arrow::Table::FromRecordBatches(std::exchange(batches, {})))
                               ->CombineChunksToBatch(memory_pool()));
  std::vector<uint32_t> order;
  for (unsigned shift = 0; shift < width_of(bucket.keys); shift += kDigitBits)
    sort_by({bucket.keys.least, shift, kDigitBits}, keys_of(*all), order);
  arrow::ArrayVector columns = all->columns();
  for (ArrayPtr& column : columns) column = take(column, order);
  return arrow::RecordBatch::Make(all->schema(), all->num_rows(), std::move(columns));
}

class KeySort {
 public:
  KeySort(Schema schema, const Settings& settings)
      : schema_(std::move(schema)),
        pool_(ThreadPool::with(settings.threads)),
        most_sorted_bytes_(
            std::min(kMostSortedBytes, settings.memory_limit / 8 / settings.threads)) {}

  /// Deals rows into buckets, which come before those that are pending.
  void deal(const BatchIterator& batches, KeyRange keys, int64_t estimated_bytes, int64_t room) {
    const unsigned wanted = std::bit_width(
        static_cast<uint64_t>(4 * estimated_bytes / std::max<int64_t>(most_sorted_bytes_, 1)));
    const unsigned bits = std::min({wanted, kMostBucketBits, width_of(keys)});
    const Digit digit{keys.least, width_of(keys) - bits, bits};
    std::vector<Bucket> buckets(size_t{1} << bits);
    std::shared_ptr<Spill> spill;
    while (const Batch batch = batches()) {
      check_interrupt();
      room -= batch_bytes(*batch);
      if (room < 0 && !spill) spill = std::make_shared<Spill>(buckets.size());
      std::vector<uint32_t> order;
      const std::vector<uint32_t> ends = sort_by(digit, keys_of(*batch), order);
      const Batch dealt = detached_rows(*batch, schema_, order, pool_);
      // Arrow would work this out in each thread, and share it by means that no sanitizer sees.
      if (spill) dealt->schema()->fingerprint();
      pool_.for_each(buckets.size(), [&](size_t i) {
        const uint32_t first = i > 0 ? ends[i - 1] : 0;
        if (first < ends[i]) add(buckets[i], i, dealt->Slice(first, ends[i] - first), spill);
      });
    }
    std::erase_if(buckets, [](const Bucket& bucket) { return bucket.bytes == 0; });
    std::move(buckets.rbegin(), buckets.rend(), std::back_inserter(pending_));
  }

  /// The rows of the lowest keys that are left, in order.
  BatchIterator next_task() {
    while (!pending_.empty()) {
      const auto bucket = std::make_shared<Bucket>(std::move(pending_.back()));
      pending_.pop_back();
      BatchIterator unsorted = [bucket] { return bucket->next(); };
      if (width_of(bucket->keys) == 0) return unsorted;
      if (bucket->bytes <= most_sorted_bytes_) return [bucket] { return sort_in_memory(*bucket); };
      deal(unsorted, bucket->keys, bucket->bytes, bucket->spill ? 0 : bucket->bytes);
    }
    return {};
  }

 private:
  static void add(Bucket& bucket, size_t number, const Batch& rows,
                  const std::shared_ptr<Spill>& spill) {
    const auto [least, greatest] = std::ranges::minmax(keys_of(*rows));
    bucket.keys = {std::min(bucket.keys.least, least), std::max(bucket.keys.greatest, greatest)};
    bucket.bytes += batch_bytes(*rows);
    bucket.spill = spill;
    bucket.number = number;
    if (spill) return spill->write(number, *rows);
    bucket.held.push_back(rows);
  }

  const Schema schema_;
  ThreadPool& pool_;
  const int64_t most_sorted_bytes_;
  std::vector<Bucket> pending_;  ///< The lowest keys last.
};

/// The disk is as quick as fresh memory, so it is spared only if it has little room.
int64_t bytes_to_hold(int64_t estimated_bytes, const Settings& settings) {
  std::error_code unknown;
  const auto space = std::filesystem::space(ScratchFolder::new_path().parent_path(), unknown);
  const bool has_room = !unknown && std::cmp_greater(space.available, 2 * estimated_bytes);
  return has_room ? std::min(kMostHeldBytes, settings.memory_limit / 4) : settings.memory_limit / 4;
}

}  // namespace

BatchStream sorted_by_key(BatchStream rows, const Schema& schema, KeyRange keys,
                          int64_t estimated_rows, const Settings& settings) {
  const auto sort = std::make_shared<KeySort>(schema, settings);
  if (Batch first = rows.next()) {
    const int64_t bytes = estimated_rows * (batch_bytes(*first) / first->num_rows());
    sort->deal([&] { return first ? std::exchange(first, nullptr) : rows.next(); }, keys, bytes,
               bytes_to_hold(bytes, settings));
  }
  const auto without_key = [](const Batch& batch) {
    return unwrap(batch->RemoveColumn(batch->num_columns() - 1));
  };
  // Sorted buckets wait for the reader only as long as it takes to sort the next.
  Settings ahead = settings;
  ahead.memory_limit = std::min(settings.memory_limit, 2 * kMostSortedBytes * settings.threads);
  return stream_tasks(map_batches({[sort] { return sort->next_task(); }}, without_key),
                      to_arrow(Schema(schema.begin(), schema.end() - 1), Layout::Offsets), ahead);
}

}  // namespace deltaic
