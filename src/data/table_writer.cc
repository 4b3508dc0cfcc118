#include "data/table_writer.h"

#include <arrow/record_batch.h>

#include <atomic>

#include "data/partitioner.h"
#include "data/row_group_queue.h"
#include "data/spill.h"

namespace deltaic {
namespace {

constexpr int64_t kMostBufferedBytes = int64_t{1} << 30;
constexpr int64_t kMostRowGroupBytes = 64 << 20;

/// When the buffer fills, a partition with less than this share of it is spilled, not written.
/// That also bounds the number of open files.
constexpr int64_t kSmallShare = 256;
constexpr size_t kSpillBuckets = 64;

/// What a partition's share of a batch costs beyond its rows.
constexpr int64_t kSliceOverheadBytes = 2 * sizeof(RowSlice);

}  // namespace

/// Buffers rows by partition, without copying them, until a row group is full. If too many small
/// partitions fill the buffer, their rows are spread over temporary buckets, and each bucket is
/// written in a pass of its own. So a partition gets few files, in whatever order its rows come.
class TableWriter::Pass {
 public:
  Pass(FileSet& files, const Settings& settings)
      : files_(files),
        settings_(settings),
        buffer_bytes_(std::min(settings.memory_limit / 4, kMostBufferedBytes)),
        // Files end between row groups, and rows take about twice as much in memory as on disk.
        group_bytes_(std::min({kMostRowGroupBytes, buffer_bytes_ / (settings.threads + 2),
                               2 * std::min(files.target_file_size(), kMostRowGroupBytes)})),
        partitioner_(files.table()),
        queue_(files, settings.threads) {}

  void add(const Batch& batch) {
    const int64_t row_bytes = (batch_bytes(*batch) / batch->num_rows()) + 1;
    // A long batch is taken in steps, so that encoding starts early and positions fit 32 bits.
    const int64_t step =
        std::max<int64_t>(std::min(kMostRowGroupBytes / 4, buffer_bytes_ / 4) / row_bytes, 1);
    const int64_t at_once = files_.table().partition_columns.empty() ? 1 : settings_.threads;
    for (int64_t first = 0; first < batch->num_rows(); first += at_once * step) {
      std::vector<std::vector<RowSlice>> steps(
          std::min(at_once, (batch->num_rows() - first + step - 1) / step));
      ThreadPool::with(settings_.threads).for_each(steps.size(), [&](size_t i) {
        steps[i] = partitioner_.split(batch->Slice(first + (static_cast<int64_t>(i) * step), step));
      });
      for (const auto& slices : steps) {
        hold(slices, row_bytes);
        if (held_bytes_ > buffer_bytes_) make_room();
      }
    }
  }

  /// Returns the rows that are left for other passes, if any.
  std::unique_ptr<Spill> finish() {
    if (spill_) spill_partitions([](const Partition& partition) { return partition.was_spilled; });
    for (size_t number = 0; number < partitions_.size(); ++number) submit(number, true);
    queue_.wait_until([] { return false; });
    return std::move(spill_);
  }

 private:
  /// Counts a batch against the buffer for as long as any slice refers to it.
  class Held {
   public:
    Held(Batch batch, std::atomic<int64_t>& total) : batch_(std::move(batch)), total_(total) {}
    ~Held() { total_ -= bytes_; }
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;

    void count(size_t bytes) {
      bytes_ += static_cast<int64_t>(bytes);
      total_ += static_cast<int64_t>(bytes);
    }

   private:
    Batch batch_;
    std::atomic<int64_t>& total_;
    int64_t bytes_ = 0;
  };

  struct Partition {
    std::vector<RowSlice> slices;
    int64_t rows = 0;
    int64_t bytes = 0;
    std::shared_ptr<RowGroupQueue::Lane> lane;  ///< Null unless it has an open file.
    bool was_spilled = false;
  };

  void hold(std::span<const RowSlice> slices, int64_t row_bytes) {
    const Batch& owner = slices[0].batch;
    const auto held = std::make_shared<Held>(owner, held_bytes_);
    held->count(owner->num_rows() * row_bytes);
    for (const RowSlice& slice : slices) {
      held->count(kSliceOverheadBytes + (slice.rows.picked != nullptr ? 4 * slice.rows.count : 0));
      buffer({Batch(held, owner.get()), slice.rows}, row_bytes);
    }
  }

  void buffer(const RowSlice& slice, int64_t row_bytes) {
    const size_t number = partitioner_.partition_of(slice);
    partitions_.resize(std::max(partitions_.size(), number + 1));
    Partition& partition = partitions_[number];
    const int64_t most_rows = files_.layout().options().row_group_rows;
    for (Positions rest = slice.rows; rest.count > 0;) {
      const int64_t room =
          std::min(most_rows - partition.rows, ((group_bytes_ - partition.bytes) / row_bytes) + 1);
      const int64_t count = std::min(room, static_cast<int64_t>(rest.count));
      partition.slices.push_back({slice.batch, rest.slice(0, count)});
      partition.rows += count;
      partition.bytes += count * row_bytes;
      rest = rest.slice(count, rest.count - count);
      if (count == room) submit(number, open_files_ >= kSmallShare && !partition.lane);
    }
  }

  void submit(size_t number, bool ends_file) {
    Partition& partition = partitions_[number];
    if (partition.slices.empty() && !partition.lane) return;
    if (!partition.lane) {
      partition.lane = queue_.open_lane(partitioner_.values(number));
      ++open_files_;
    }
    queue_.submit(partition.lane, take_slices(partition), ends_file);
    if (ends_file) {
      partition.lane = nullptr;
      --open_files_;
    }
  }

  static std::vector<RowSlice> take_slices(Partition& partition) {
    partition.rows = partition.bytes = 0;
    return std::exchange(partition.slices, {});
  }

  void make_room() {
    // Row groups on their way out free their rows, unless other partitions share the batches.
    const auto has_room = [&] { return held_bytes_ < buffer_bytes_ * 3 / 4; };
    queue_.wait_until(has_room);
    if (has_room()) return;
    int64_t total = 0;
    for (const Partition& partition : partitions_) total += partition.bytes;
    const auto is_small = [&](const Partition& partition) {
      return partition.bytes * kSmallShare < total;
    };
    const bool few = std::ssize(partitions_) <= kSmallShare;
    if (!few) spill_partitions(is_small);
    for (size_t number = 0; number < partitions_.size(); ++number) {
      const bool idle = partitions_[number].slices.empty();
      if (!idle || !few) submit(number, idle);
    }
  }

  void spill_partitions(const std::function<bool(const Partition&)>& should_spill) {
    // Numbers are dealt in turn, so a bucket has a 64th of the partitions and passes soon end.
    std::vector<std::vector<RowSlice>> buckets(kSpillBuckets);
    for (size_t number = 0; number < partitions_.size(); ++number) {
      Partition& partition = partitions_[number];
      if (partition.slices.empty() || !should_spill(partition)) continue;
      partition.was_spilled = true;
      std::ranges::move(take_slices(partition),
                        std::back_inserter(buckets[number % kSpillBuckets]));
    }
    if (!spill_) spill_ = std::make_unique<Spill>(kSpillBuckets);
    ThreadPool::with(settings_.threads).for_each(buckets.size(), [&](size_t bucket) {
      spill_slices(bucket, buckets[bucket]);
    });
  }

  /// The rows of each source batch are taken at once, however many partitions they belong to.
  void spill_slices(size_t bucket, std::span<const RowSlice> slices) {
    std::vector<std::pair<const arrow::RecordBatch*, std::vector<uint32_t>>> by_batch;
    for (const RowSlice& slice : slices) {
      auto entry = std::ranges::find(by_batch, slice.batch.get(),
                                     [](const auto& item) { return item.first; });
      if (entry == by_batch.end()) entry = by_batch.insert(entry, {slice.batch.get(), {}});
      for (size_t i = 0; i < slice.rows.count; ++i)
        entry->second.push_back(static_cast<uint32_t>(slice.rows[i]));
    }
    for (const auto& [batch, rows] : by_batch)
      spill_->write(bucket,
                    *detached_rows(*batch, files_.table().schema, rows, ThreadPool::with(1)));
  }

  FileSet& files_;
  const Settings& settings_;
  const int64_t buffer_bytes_;
  const int64_t group_bytes_;
  std::atomic<int64_t> held_bytes_ = 0;
  Partitioner partitioner_;
  RowGroupQueue queue_;
  std::vector<Partition> partitions_;
  int64_t open_files_ = 0;
  std::unique_ptr<Spill> spill_;
};

TableWriter::TableWriter(FileSet& files, const Settings& settings)
    : files_(files), settings_(settings), pass_(std::make_unique<Pass>(files, settings_)) {}

TableWriter::~TableWriter() = default;

void TableWriter::add(const Batch& batch) {
  if (batch->num_rows() > 0) pass_->add(batch);
}

void TableWriter::finish() {
  const std::unique_ptr<Spill> spill = std::exchange(pass_, nullptr)->finish();
  for (size_t bucket = 0; spill && bucket < kSpillBuckets; ++bucket)
    write_files(spill->drain(bucket), files_, settings_);
}

void write_files(const BatchIterator& batches, FileSet& files, const Settings& settings) {
  TableWriter writer(files, settings);
  while (const Batch batch = batches()) writer.add(batch);
  writer.finish();
}

}  // namespace deltaic
