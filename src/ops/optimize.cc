#include "ops/optimize.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "base/json.h"
#include "base/memory_thrift.h"
#include "base/text.h"
#include "data/table_source.h"
#include "data/table_writer.h"
#include "engine/parser.h"
#include "ops/rerun.h"
#include "ops/target_filter.h"
#include "ops/z_order.h"
#include "protocol/clustering.h"
#include "protocol/extra_columns.h"
#include "protocol/properties.h"
#include "protocol/statistics.h"

namespace deltaic {
namespace {

constexpr auto kCubeTag = "ZCUBE_ID";
constexpr auto kOrderTag = "ZCUBE_ZORDER_BY";
constexpr size_t kMostOrderColumns = 16;
constexpr size_t kLeastFilesToAutoCompact = 50;
/// Limits for each thread. Copying gains nothing from more.
constexpr int64_t kReadingMemory = 64 << 20;
constexpr int64_t kWritingMemory = 256 << 20;

std::string tag_of(const AddFile& file, std::string_view name) {
  for (const auto& [key, value] : file.tags.value_or(NullableMap())) {
    if (key == name) return value.value_or("");
  }
  return {};
}

bool is_worn(const AddFile& file) {
  constexpr int kOneDeletedRowIn = 20;
  return file.deletion_vector &&
         file.deletion_vector->cardinality * kOneDeletedRowIn > logged_row_count(file).value_or(0);
}

class Optimizer {
 public:
  Optimizer(const SnapshotPtr& base, const OptimizeOptions& request, const WriteOptions& options)
      : base_(base),
        request_(request),
        options_(options),
        table_(with_row_tracking(base->definition())),
        files_(base->store(), table_, options),
        order_(clustering_columns(table_, base->markers().domains)),
        is_clustered_(!order_.empty()) {
    if ((is_clustered_ && !request.z_order.empty()) || request.z_order.size() > kMostOrderColumns) {
      fail(ErrorCode::InvalidArgument,
           "A Z-order has at most {} columns, and a clustered table takes none", kMostOrderColumns);
    }
    for (const std::string& name : request.z_order) {
      order_.push_back(require_path(
          table_.schema, find_field(table_.schema, name) ? std::vector{name} : parse_name(name)));
      if (table_.is_partition_column(order_.back()[0]) ||
          !is_scalar(field_at(table_.schema, order_.back()).type.id)) {
        fail(ErrorCode::InvalidArgument,
             "Cannot Z-order by '{}', which is a partition column or has no order", name);
      }
    }
    if (request.purge) order_.clear();
    std::vector<std::string> names;
    for (const ColumnPath& path : order_) names.push_back(join(names_at(table_.schema, path), "."));
    order_text_ = to_json_list(names);
  }

  /// Only compacts, and only the partitions of these files, if they have many small ones.
  void restrict_to(const std::vector<AddFile>& files) {
    order_.clear();
    automatic_.emplace();
    for (const AddFile& file : files) automatic_->insert(table_.partition_of(file));
  }

  OptimizeResult run() {
    Transaction transaction(base_->store(), base_, base_->settings(), options_.commit);
    std::vector<AddFile> chosen;
    for (std::vector<AddFile>& files : choose())
      std::ranges::move(files, std::back_inserter(chosen));
    return commit(transaction, chosen, chosen.empty() ? chosen : rewrite(chosen));
  }

  /// For each partition, the files that gain from a rewrite.
  std::vector<std::vector<AddFile>> choose() {
    std::vector<std::vector<AddFile>> chosen;
    for (auto& [partition, files] : partitions()) {
      result_.files_considered += std::ssize(files);
      keep_rewritable(files);
      if (automatic_ &&
          (!automatic_->contains(partition) || files.size() < kLeastFilesToAutoCompact))
        continue;
      if (!files.empty()) chosen.push_back(std::move(files));
    }
    result_.partitions = std::ssize(chosen);
    return chosen;
  }

  /// A sort needs all of a partition's files, and a compaction only enough for one new file.
  std::vector<std::vector<AddFile>> choose_groups() {
    if (!order_.empty()) return choose();
    std::vector<std::vector<AddFile>> groups;
    for (std::vector<AddFile>& files : choose()) {
      int64_t room = 0;
      for (AddFile& file : files) {
        if (room <= 0) {
          groups.emplace_back();
          room = files_.target_file_size();
        }
        room -= file.size;
        groups.back().push_back(std::move(file));
      }
    }
    return groups;
  }

  std::vector<AddFile> rewrite(std::vector<AddFile> chosen) {
    write_sorted(std::move(chosen));
    std::vector<AddFile> added = files_.files();
    const std::string cube = new_uuid();
    for (AddFile& file : added) {
      file.data_change = false;
      if (order_.empty()) continue;
      file.tags = file.tags.value_or(NullableMap());
      file.tags->insert(file.tags->end(), {{kCubeTag, cube}, {kOrderTag, order_text_}});
      if (is_clustered_) file.clustering_provider = "liquid";
    }
    return added;
  }

  void keep_files() { files_.keep(true); }

  OptimizeResult commit(Transaction& transaction, const std::vector<AddFile>& removed,
                        std::vector<AddFile> added) {
    result_.version = base_->version();
    if (removed.empty()) return result_;
    for (const AddFile& file : removed) {
      transaction.remove(file, false);
      result_.removed_sizes.push_back(file.size);
    }
    for (AddFile& file : added) {
      result_.added_sizes.push_back(file.size);
      transaction.add(std::move(file));
    }
    const Operation operation{
        request_.purge ? "REORG" : "OPTIMIZE",
        {{is_clustered_ ? "clusterBy" : "zOrderBy", order_text_},
         {"auto", automatic_ ? "true" : "false"}},
        {{"numRemovedFiles", std::ssize(removed)}, {"numAddedFiles", std::ssize(added)}}};
    result_.version =
        transaction.commit(operation, [&](bool needed) { files_.keep(needed); }).version;
    return result_;
  }

 private:
  [[nodiscard]] std::map<NullableMap, std::vector<AddFile>> partitions() const {
    const Predicate filter = request_.where.empty()
                                 ? Predicate()
                                 : partition_filter(table_, request_.where, options_.dialect);
    std::map<NullableMap, std::vector<AddFile>> found;
    TableSource(base_).for_each_candidate(filter, true, [&](AddFile&& file, bool) {
      found[table_.partition_of(file)].push_back(std::move(file));
    });
    return found;
  }

  /// Leaves those of a partition's files that gain from a rewrite.
  void keep_rewritable(std::vector<AddFile>& files) const {
    const int64_t target = files_.target_file_size();
    if (request_.purge) {
      std::erase_if(files, [](const AddFile& file) { return !file.deletion_vector; });
      return;
    }
    if (order_.empty()) {
      std::erase_if(files, [&](const AddFile& file) {
        return file.size >= target * 3 / 4 && !is_worn(file);
      });
      if (files.size() == 1 && !is_worn(files[0])) files.clear();
      return;
    }
    if (request_.full) return;
    // A cube is the files of one sort. Clustering leaves a large one alone, and a Z-order a sole
    // one.
    const auto cube_of = [&](const AddFile& file) {
      return tag_of(file, kOrderTag) == order_text_ && !is_worn(file) ? tag_of(file, kCubeTag) : "";
    };
    std::map<std::string, int64_t> bytes;
    for (const AddFile& file : files) bytes[cube_of(file)] += file.size;
    if (is_clustered_)
      std::erase_if(files, [&](const AddFile& file) {
        return !cube_of(file).empty() && bytes[cube_of(file)] >= target;
      });
    if (std::ranges::all_of(files, [&](const AddFile& file) {
          return !cube_of(file).empty() && cube_of(file) == cube_of(files[0]);
        }))
      files.clear();
  }

  void write_sorted(std::vector<AddFile> chosen) {
    const auto within = [&](int64_t bytes_per_thread) {
      Settings modest = base_->settings();
      modest.memory_limit = std::min(modest.memory_limit, bytes_per_thread * modest.threads);
      return modest;
    };
    const MemoryThrift thrift;
    BatchStream rows =
        order_.empty()
            ? stream_source(TableSource(base_->store(), table_, std::move(chosen)),
                            {.columns = all_columns(table_.schema)},
                            within(base_->store()->is_remote() ? kWritingMemory : kReadingMemory))
            : z_ordered(base_->store(), table_, std::move(chosen), order_, base_->settings());
    write_files([&] { return rows.next(); }, files_, within(kWritingMemory));
  }

  const SnapshotPtr& base_;
  const OptimizeOptions& request_;
  const WriteOptions& options_;
  const TableDefinition table_;
  FileSet files_;
  std::vector<ColumnPath> order_;
  bool is_clustered_;
  std::string order_text_;
  std::optional<std::set<NullableMap>> automatic_;
  OptimizeResult result_;
};

}  // namespace

OptimizeResult optimize(const SnapshotPtr& base, const OptimizeOptions& request,
                        const WriteOptions& options) {
  base->store()->require_upkeep("OPTIMIZE or REORG");
  return rerun_on_conflict(options.commit, [&](bool is_rerun) {
    const SnapshotPtr current = is_rerun ? Snapshot::load(base->store(), base->settings()) : base;
    return Optimizer(current, request, options).run();
  });
}

std::vector<std::vector<AddFile>> plan_rewrites(const SnapshotPtr& base,
                                                const OptimizeOptions& request) {
  base->store()->require_upkeep("OPTIMIZE or REORG");
  return Optimizer(base, request, {}).choose_groups();
}

std::vector<AddFile> rewrite_group(const SnapshotPtr& base, const OptimizeOptions& request,
                                   std::vector<AddFile> group) {
  const WriteOptions options;
  Optimizer optimizer(base, request, options);
  std::vector<AddFile> added = optimizer.rewrite(std::move(group));
  optimizer.keep_files();
  return added;
}

OptimizeResult commit_rewrites(const SnapshotPtr& base, const OptimizeOptions& request,
                               const std::vector<AddFile>& removed, std::vector<AddFile> added) {
  Transaction transaction(base->store(), base, base->settings(), {});
  return Optimizer(base, request, {}).commit(transaction, removed, std::move(added));
}

void compact_if_due(const std::shared_ptr<Store>& store, const TableDefinition& table,
                    const std::vector<AddFile>& written, const Settings& settings) noexcept try {
  if (written.empty() || !property_flag(table.properties(), property::kAutoCompact)) return;
  store->require_upkeep("compaction");
  const SnapshotPtr latest = Snapshot::load(store, settings);
  const OptimizeOptions request;
  const WriteOptions options;
  Optimizer optimizer(latest, request, options);
  optimizer.restrict_to(written);
  optimizer.run();
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  // The next write tries again.
}

}  // namespace deltaic
