#include "data/table_source.h"

#include <atomic>

#include "base/fail.h"
#include "data/file_scan.h"
#include "protocol/extra_columns.h"
#include "protocol/file_filter.h"

namespace deltaic {
namespace {

constexpr int64_t kTaskBytes = 16 << 20;
constexpr int64_t kMostPartsOfFile = 1024;
constexpr int64_t kLeastTaskBytes = 2 << 20;
constexpr int64_t kTypicalValueBytes = 4;

constexpr size_t kMostTasksAhead = 32;
constexpr int64_t kMostBytesAhead = 128 << 20;

struct Plan {
  /// Remote files are started some way ahead, so that their round trips overlap.
  BatchIterator take() {
    while (next < tasks.size() &&
           (started.empty() || (started.size() < kMostTasksAhead && started_bytes < bytes_ahead))) {
      ScanTask& task = tasks[next++];
      const int64_t bytes = task.file.size / task.part_count /
                            std::max(std::ssize(context->table->schema), 1L) *
                            (std::ssize(context->request.columns) + 1);
      started.emplace_back(scan_file(context, std::move(task)), bytes);
      started_bytes += bytes;
    }
    if (started.empty()) return {};
    auto [batches, bytes] = std::move(started.front());
    started.pop_front();
    started_bytes -= bytes;
    return batches;
  }

  std::shared_ptr<const ScanContext> context;
  int64_t bytes_ahead = 0;
  std::deque<std::pair<BatchIterator, int64_t>> started;
  int64_t started_bytes = 0;
  std::vector<ScanTask> tasks;
  size_t next = 0;
  std::atomic<size_t> finished = 0;
};

/// Cuts large files into parts, and smaller ones too if there are too few.
std::vector<ScanTask> divided(std::vector<ScanTask> files, int least_tasks) {
  int64_t task_bytes = kTaskBytes;
  if (std::ssize(files) < least_tasks) {
    int64_t total = 0;
    for (const ScanTask& whole : files)
      total += std::clamp<int64_t>(whole.file.size, 0, least_tasks * kTaskBytes);
    task_bytes = std::clamp(total / least_tasks, kLeastTaskBytes, kTaskBytes);
  }
  std::vector<ScanTask> tasks;
  for (ScanTask& task : files) {
    task.part_count = std::clamp<int64_t>(task.file.size / task_bytes, 1, kMostPartsOfFile);
    for (; task.part + 1 < task.part_count; ++task.part) tasks.push_back(task);
    tasks.push_back(std::move(task));
  }
  return tasks;
}

void require_binary_collation(const Schema& schema, const Predicate& filter) {
  for (const ColumnPath& path : filter.columns()) {
    if (const Field& field = field_at(schema, path); field.metadata.contains(kCollationsKey)) {
      fail(ErrorCode::Unsupported,
           "Column '{}' has a collation, under which Deltaic cannot compare", field.name);
    }
  }
}

}  // namespace

TableSource::TableSource(const SnapshotPtr& snapshot)
    : TableSource(snapshot, snapshot->definition()) {}

TableSource::TableSource(const SnapshotPtr& snapshot, const TableDefinition& table)
    : store_(snapshot->store()),
      table_(std::make_shared<TableDefinition>(table)),
      for_each_file_([snapshot](bool with_statistics, const auto& visit) {
        snapshot->for_each_file(with_statistics, visit);
      }) {}

TableSource::TableSource(std::shared_ptr<Store> store, const TableDefinition& table,
                         std::vector<AddFile> files, bool truncate_timestamps)
    : store_(std::move(store)),
      table_(std::make_shared<TableDefinition>(table)),
      for_each_file_([files = std::move(files)](bool /*with_statistics*/, const auto& visit) {
        for (const AddFile& file : files) visit(AddFile(file));
      }),
      truncate_timestamps_(truncate_timestamps) {}

int64_t TableSource::estimated_rows() const {
  int64_t rows = 0;
  StatisticsReader reader({}, {});
  for_each_file_(false, [&](AddFile&& file) {
    rows += reader.read(file).rows.value_or(
        file.size / (kTypicalValueBytes * std::max<int64_t>(std::ssize(schema()), 1)));
  });
  return rows;
}

int64_t TableSource::for_each_candidate(const Predicate& filter, bool with_statistics,
                                        const std::function<void(AddFile&&, bool)>& visit) const {
  require_binary_collation(schema(), filter);
  FileFilter judge(*table_, filter);
  int64_t skipped = 0;
  for_each_file_(with_statistics || judge.needs_statistics(), [&](AddFile&& file) {
    const auto verdict = judge.judge(file);
    if (verdict == FileFilter::Verdict::NoRows) {
      ++skipped;
    } else {
      visit(std::move(file), verdict == FileFilter::Verdict::AllRows);
    }
  });
  return skipped;
}

ScanTasks TableSource::scan(const ScanRequest& request) const {
  auto plan = std::make_shared<Plan>();
  require_binary_collation(schema(), request.filter);
  FileFilter judge(*table_, request.filter);
  FileFilter hint_judge(*table_, request.hint);
  int64_t number = -1;
  for_each_file_(judge.needs_statistics() || hint_judge.needs_statistics(), [&](AddFile&& file) {
    ++number;
    const auto verdict = judge.judge(file);
    if (verdict == FileFilter::Verdict::NoRows ||
        hint_judge.judge(file) == FileFilter::Verdict::NoRows)
      return;
    file.stats.reset();
    plan->tasks.push_back(
        {std::move(file), 0, 1, number, nullptr, verdict == FileFilter::Verdict::AllRows});
  });
  // Each part of a remote file would cost round trips for its footer.
  plan->tasks = divided(std::move(plan->tasks), store_->is_remote() ? 1 : request.least_tasks);
  ScanRequest hinted = request;
  hinted.hint = Predicate::all_of({request.hint, hint_});

  if (store_->is_remote()) plan->bytes_ahead = std::min(kMostBytesAhead, 4 * request.batch_bytes);
  plan->context = std::make_shared<const ScanContext>(store_, table_, hinted, truncate_timestamps_);
  const auto next = [plan]() -> BatchIterator {
    BatchIterator task = plan->take();
    if (!task) return {};
    return [plan, batches = std::move(task)] {
      Batch batch = batches();
      if (!batch) ++plan->finished;
      return batch;
    };
  };
  return {next, [plan] {
            return static_cast<double>(plan->finished) /
                   static_cast<double>(std::max<size_t>(plan->tasks.size(), 1));
          }};
}

std::string TableSource::explain(const Predicate& filter) const {
  int64_t read = 0;
  const int64_t skipped = for_each_candidate(filter, false, [&](AddFile&&, bool) { ++read; });
  return fmt::format("of {}: {} of {} files read, {} skipped", store_->locate(), read,
                     read + skipped, skipped);
}

bool TableSource::can_filter(size_t column) const { return role_of(schema()[column]) == Role::Own; }

}  // namespace deltaic
