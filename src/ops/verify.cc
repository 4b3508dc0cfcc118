#include "ops/verify.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "base/text.h"
#include "data/convert.h"
#include "data/file_scan.h"
#include "data/table_source.h"
#include "format/file_reader.h"
#include "log/checkpoint_reader.h"
#include "ops/restore.h"
#include "protocol/file_filter.h"
#include "protocol/paths.h"

namespace deltaic {
namespace {

/// Runs `check`, and gives the damage that it throws.
std::optional<std::string> damage_of(const std::function<void()>& check) try {
  check();
  return std::nullopt;
} catch (const Error& error) {
  if (error.code() == ErrorCode::Cancelled || error.code() == ErrorCode::Forbidden) throw;
  return error.what();
}

/// Replays the log from its start, to compare each record of a version with the others.
class LogCheck {
 public:
  /// Versions with a `damaged` file do not count as readable.
  LogCheck(const Store& store, Verification& report, const std::set<std::string>& damaged)
      : store_(store), report_(report) {
    for (const std::string& key : damaged) is_missing_[key] = true;
  }

  void run(const std::vector<LogFile>& files) {
    const std::vector<Checkpoint> checkpoints = complete_checkpoints(files);
    std::set<int64_t> versions;
    for (const LogFile& file : files) {
      if (file.kind == LogFile::Kind::Commit) versions.insert(file.version);
      if (file.kind == LogFile::Kind::Compaction) note([&] { read_actions(store_, file.path); });
    }
    for (const Checkpoint& checkpoint : checkpoints) versions.insert(checkpoint.version);
    if (versions.empty())
      fail(ErrorCode::TableNotFound, "There is no Delta table at {}", store_.locate());
    if (versions.contains(0)) live_.emplace();
    int64_t previous = *versions.begin() - 1;
    for (const int64_t version : versions) {
      check_interrupt();
      if (version != previous + 1) {
        report_.problems.push_back(
            fmt::format("The log lacks the versions {} to {}", previous + 1, version - 1));
        live_.reset();
      }
      previous = version;
      replay(version, std::ranges::equal_range(checkpoints, version, {}, &Checkpoint::version));
    }
    if (!live_ && report_.problems.empty())
      report_.problems.emplace_back("The log has neither version 0 nor a checkpoint");
  }

 private:
  struct Live {
    std::map<std::string, int64_t> sizes;
    std::set<std::string> missing;
  };

  bool note(const std::function<void()>& check) {
    const auto damage = damage_of(check);
    if (damage) report_.problems.push_back(*damage);
    return !damage;
  }

  void apply(const Actions& actions, Live& live) {
    for (const RemoveFile& file : actions.removes) {
      live.sizes.erase(file_key(file.path, file.deletion_vector));
      live.missing.erase(file_key(file.path, file.deletion_vector));
    }
    for (const AddFile& file : actions.adds) {
      const std::string key = file_key(file.path, file.deletion_vector);
      live.sizes[key] = file.size;
      const auto [entry, is_new] = is_missing_.try_emplace(key);
      if (is_new) entry->second = missing_part(store_, file).has_value();
      if (entry->second) live.missing.insert(key);
    }
  }

  void replay(int64_t version, std::span<const Checkpoint> checkpoints) {
    if (checkpoints.empty() || store_.stat(commit_path(version))) {
      const bool is_whole = note([&] {
        const Actions commit = read_actions(store_, commit_path(version));
        if (live_) apply(commit, *live_);
      });
      if (!is_whole) live_.reset();
    } else {
      live_.reset();
    }
    for (const Checkpoint& checkpoint : checkpoints) {
      is_blocked_ = !note([&] {
        Live stored;
        read_checkpoint(store_, checkpoint,
                        {.definition = true, .markers = true, .adds = true, .statistics = true},
                        [&](Actions& actions) {
                          actions.removes.clear();
                          apply(actions, stored);
                        });
        if (live_ && live_->sizes != stored.sizes)
          fail(ErrorCode::Corrupt, "The checkpoint {} has other files than the commits before it",
               store_.locate(checkpoint.parts[0].path));
        live_ = std::move(stored);
      });
    }
    if (!live_ || is_blocked_) return;
    note([&] { check_checksum(version); });
    if (!live_->missing.empty()) return;
    auto& ranges = report_.readable_versions;
    if (ranges.empty() || ranges.back().second != version - 1)
      ranges.emplace_back(version, version);
    ranges.back().second = version;
  }

  void check_checksum(int64_t version) const {
    const BufferPtr text = store_.read(checksum_path(version));
    const auto sums = text ? parse_checksum(view_of(*text)) : std::nullopt;
    if (!sums) return;
    int64_t bytes = 0;
    for (const auto& [key, size] : live_->sizes) bytes += size;
    if (sums->file_count == std::ssize(live_->sizes) && sums->table_size_bytes == bytes) return;
    fail(ErrorCode::Corrupt, "{} counts {} files of {} bytes, and the log {} of {}",
         store_.locate(checksum_path(version)), sums->file_count, sums->table_size_bytes,
         live_->sizes.size(), bytes);
  }

  const Store& store_;
  Verification& report_;
  std::optional<Live> live_;  ///< Nothing while the log does not tell.
  bool is_blocked_ = false;   ///< Readers would start from a damaged checkpoint.
  std::map<std::string, bool> is_missing_;
};

void widen(ColumnStatistics& seen, const ArrayPtr& values) {
  seen.null_count = seen.null_count.value_or(0) + values->null_count();
  for (int64_t row = 0; row < values->length(); ++row) {
    const auto value = value_at(*values, row);
    if (value && (!seen.min || compare(*value, *seen.min) < 0)) seen.min = value;
    if (value && (!seen.max || compare(*value, *seen.max) > 0)) seen.max = value;
  }
}

/// Decodes every value, and asks whether a filter on an extreme one or a null would skip the file.
void check_statistics(const Snapshot& snapshot, const AddFile& file) {
  const TableDefinition& table = snapshot.definition();
  std::vector<ColumnPath> paths = indexed_columns(table);
  std::erase_if(paths, [&](const ColumnPath& path) {
    return !is_scalar(field_at(table.schema, path).type.id);
  });
  std::vector<ColumnStatistics> seen(paths.size());
  const ScanTasks tasks =
      TableSource(snapshot.store(), table, {file}).scan({.columns = all_columns(table.schema)});
  while (const BatchIterator batches = tasks.next()) {
    while (const Batch batch = batches()) {
      check_interrupt();
      for (size_t i = 0; i < paths.size(); ++i)
        widen(seen[i], values_at(batch->column(static_cast<int>(paths[i][0])), paths[i]));
    }
  }
  for (size_t i = 0; i < paths.size(); ++i) {
    std::vector<Predicate> present;
    if (seen[i].null_count > 0) present.push_back(Predicate::is_null(paths[i]));
    for (const auto& value : {seen[i].min, seen[i].max}) {
      if (value) present.push_back(Predicate::comparison(paths[i], Comparison::Equal, *value));
    }
    for (const Predicate& filter : present) {
      if (FileFilter(table, filter).judge(file) != FileFilter::Verdict::NoRows) continue;
      fail(ErrorCode::Corrupt, "The statistics of {} would hide values of '{}'",
           snapshot.store()->locate(decode_path(file.path)),
           join(names_at(table.schema, paths[i]), "."));
    }
  }
}

void check_file(const Store& store, const AddFile& file) {
  const std::string path = decode_path(file.path);
  const int64_t rows = ParquetFile(store, path).metadata().num_rows();
  const auto require = [&](int64_t found, int64_t logged, std::string_view what) {
    if (found != logged)
      fail(ErrorCode::Corrupt, "{} has {} {}, and the log says {}", store.locate(path), found, what,
           logged);
  };
  require(store.stat(path).value_or(FileInfo()).size, file.size, "bytes");
  require(rows, logged_row_count(file).value_or(rows), "rows");
  if (!file.deletion_vector) return;
  const auto damage = damage_of([&] {
    require(std::ssize(load_deleted_rows(store, *file.deletion_vector)->within(0, rows)),
            file.deletion_vector->cardinality, "deleted rows");
  });
  if (damage)
    fail(ErrorCode::Corrupt, "The deleted rows of {} are unknown: {}", store.locate(path), *damage);
}

}  // namespace

Verification verify_table(const std::shared_ptr<Store>& store, bool reads_data,
                          const Settings& settings) {
  Verification report;

  SnapshotPtr latest;
  std::vector<AddFile> files;
  const auto unreadable = damage_of([&] {
    latest = Snapshot::load(store, settings);
    latest->for_each_file(true, [&](AddFile&& file) { files.push_back(std::move(file)); });
  });

  std::vector<std::optional<std::string>> damages(files.size());
  ThreadPool::with(settings.threads).for_each(files.size(), [&](size_t i) {
    damages[i] = damage_of([&] {
      check_interrupt();
      check_file(*store, files[i]);
      if (reads_data) check_statistics(*latest, files[i]);
    });
  });
  report.files_checked = std::ssize(files);
  std::set<std::string> damaged;
  for (size_t i = 0; i < files.size(); ++i) {
    if (!damages[i]) continue;
    report.problems.push_back(*damages[i]);
    damaged.insert(file_key(files[i].path, files[i].deletion_vector));
  }
  LogCheck(*store, report, damaged).run(list_log(*store));
  if (unreadable && std::ranges::count(report.problems, *unreadable) == 0)
    report.problems.push_back(*unreadable);
  return report;
}

}  // namespace deltaic
