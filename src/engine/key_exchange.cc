#include "engine/key_exchange.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "data/key_set.h"

namespace deltaic {
namespace {

constexpr int64_t kMostKeys = 4 << 20;
constexpr int64_t kMemoryPerKey = 512;

}  // namespace

/// Sees every batch of a scan, and publishes its keys once no task is left.
class KeyExchange::Collector {
 public:
  struct Column {
    int position;  ///< In the batches.
    ScanColumn place;
    std::shared_ptr<KeySet> keys;
  };

  Collector(KeyExchange& exchange, std::vector<Column> columns)
      : exchange_(exchange), columns_(std::move(columns)) {}

  void note_task(bool exists) {
    const std::scoped_lock lock(mutex_);
    running_ += exists ? 1 : 0;
    is_exhausted_ = !exists;
    publish_if_complete();
  }

  /// Null ends a task.
  void note_batch(const Batch& batch) {
    const std::scoped_lock lock(mutex_);
    running_ -= batch ? 0 : 1;
    for (const Column& column : batch ? std::span(columns_) : std::span<Column>())
      column.keys->add(*batch->column(column.position));
    publish_if_complete();
  }

 private:
  void publish_if_complete() {
    if (!is_exhausted_ || running_ > 0) return;
    for (const Column& column : std::exchange(columns_, {})) {
      column.keys->finish();
      const std::scoped_lock lock(exchange_.mutex_);
      exchange_.known_[column.place] = column.keys;
    }
  }

  KeyExchange& exchange_;
  std::mutex mutex_;
  std::vector<Column> columns_;
  int running_ = 0;
  bool is_exhausted_ = false;
};

void KeyExchange::reset(std::vector<JoinLink> links, const Settings& settings) {
  const std::scoped_lock lock(mutex_);
  links_ = std::move(links);
  most_keys_ = std::min(kMostKeys, settings.memory_limit / kMemoryPerKey);
  bindings_.clear();
  started_.clear();
  known_.clear();
}

void KeyExchange::note_binding(size_t source) {
  const std::scoped_lock lock(mutex_);
  ++bindings_[source];
}

ScanTasks KeyExchange::scan(size_t number, const Source& source, ScanRequest request) {
  std::vector<Collector::Column> wanted;
  {
    const std::scoped_lock lock(mutex_);
    started_.insert(number);
    for (const auto& [from, to] : links_) {
      if (bindings_[from.source] != 1 || bindings_[to.source] != 1) continue;
      if (const auto keys = known_.find(from); to.source == number && keys != known_.end()) {
        request.hint =
            Predicate::all_of({std::move(request.hint), keys->second->outline(to.column)});
        if (keys->second->can_narrow()) request.keys.emplace_back(to.column, keys->second);
      }
      const auto read = std::ranges::find(request.columns, from.column);
      if (from.source == number && !started_.contains(to.source) && read != request.columns.end() &&
          std::ranges::count(wanted, from, &Collector::Column::place) == 0)
        wanted.push_back({static_cast<int>(read - request.columns.begin()), from,
                          std::make_shared<KeySet>(most_keys_)});
    }
  }
  ScanTasks tasks = source.scan(request);
  if (wanted.empty()) return tasks;
  tasks.next = [next = std::move(tasks.next), collector = std::make_shared<Collector>(
                                                  *this, std::move(wanted))]() -> BatchIterator {
    BatchIterator task = next();
    collector->note_task(task != nullptr);
    if (!task) return task;
    return [task, collector] {
      Batch batch = task();
      collector->note_batch(batch);
      return batch;
    };
  };
  return tasks;
}

}  // namespace deltaic
