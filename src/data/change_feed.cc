#include "data/change_feed.h"

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/calendar.h"
#include "data/file_scan.h"
#include "log/commit_range.h"
#include "protocol/extra_columns.h"
#include "protocol/file_filter.h"
#include "protocol/paths.h"

namespace deltaic {
namespace {

/// A file to read, with the feed's constant columns among its partition values.
struct Piece {
  AddFile file;
  bool stores_type = false;
  std::optional<DeletionVector> only;  ///< Reads just these rows, less those of the file's vector.
};

TableDefinition feed_table(const TableDefinition& table, bool stores_type) {
  TableDefinition feed =
      with_column(table, kChangeTypeColumn, TypeId::String, Role::Feed, !stores_type);
  feed = with_column(std::move(feed), kCommitVersionColumn, TypeId::Long, Role::Feed, true);
  return with_column(std::move(feed), kCommitTimestampColumn, TypeId::Timestamp, Role::Feed, true);
}

std::vector<Piece> pieces_of(const Actions& commit) {
  std::vector<Piece> pieces;
  for (const ChangeFile& file : commit.changes)
    pieces.push_back({{file.path, file.partition_values, file.size}, true});
  if (!pieces.empty()) return pieces;
  const auto add = [&](AddFile file, const char* type, std::optional<DeletionVector> only = {}) {
    file.partition_values.emplace_back(kChangeTypeColumn, type);
    pieces.push_back({std::move(file), false, std::move(only)});
  };
  std::map<std::string, AddFile> removed;
  for (const RemoveFile& file : commit.removes) {
    if (!file.data_change) continue;
    removed[decode_path(file.path)] = {
        .path = file.path,
        .partition_values = file.partition_values.value_or(NullableMap()),
        .deletion_vector = file.deletion_vector};
  }
  for (const AddFile& file : commit.adds) {
    if (!file.data_change) continue;
    const auto before = removed.extract(decode_path(file.path));
    if (!before) add(file, "insert");
    if (before && file.deletion_vector) add(before.mapped(), "delete", file.deletion_vector);
    if (before && before.mapped().deletion_vector)
      add(file, "insert", before.mapped().deletion_vector);
  }
  for (auto& [path, file] : removed) add(std::move(file), "delete");
  return pieces;
}

class ChangeFeed final : public Source {
 public:
  explicit ChangeFeed(std::shared_ptr<const CommitRange> commits)
      : commits_(std::move(commits)),
        tables_{
            std::make_shared<TableDefinition>(feed_table(commits_->end()->definition(), false)),
            std::make_shared<TableDefinition>(feed_table(commits_->end()->definition(), true))} {
    commits_->require_change_feed();
  }

  [[nodiscard]] const Schema& schema() const override { return tables_[0]->schema; }
  [[nodiscard]] bool can_filter(size_t /*column*/) const override { return true; }
  [[nodiscard]] Layout cheapest_layout() const override { return Layout::Views; }
  [[nodiscard]] int64_t estimated_rows() const override { return 1000 * std::ssize(*commits_); }

  [[nodiscard]] ScanTasks scan(const ScanRequest& request) const override {
    std::array<std::shared_ptr<const ScanContext>, 2> contexts;
    for (size_t i = 0; i < contexts.size(); ++i) {
      contexts[i] =
          std::make_shared<ScanContext>(commits_->end()->store(), tables_[i], request, true);
    }
    return {[contexts, commits = commits_, done = size_t{0},
             pieces = std::deque<Piece>()]() mutable -> BatchIterator {
      for (; pieces.empty() && done < commits->size(); ++done) {
        const auto [version, millis, actions] = commits->read(done);
        for (Piece& piece : pieces_of(actions)) {
          piece.file.partition_values.emplace_back(kCommitVersionColumn, std::to_string(version));
          piece.file.partition_values.emplace_back(
              kCommitTimestampColumn,
              format_value(Int128{millis} * kMicrosPerMilli, {TypeId::Timestamp}));
          const ScanContext& context = *contexts[piece.stores_type ? 1 : 0];
          if (FileFilter(*context.table, context.request.filter).judge(piece.file) !=
              FileFilter::Verdict::NoRows)
            pieces.push_back(std::move(piece));
        }
      }
      if (pieces.empty()) return {};
      const Piece piece = std::move(pieces.front());
      pieces.pop_front();
      return scan_file(
          contexts[piece.stores_type ? 1 : 0],
          {.file = piece.file,
           .only =
               piece.only ? load_deleted_rows(*commits->end()->store(), *piece.only) : nullptr});
    }};
  }

 private:
  std::shared_ptr<const CommitRange> commits_;
  std::array<std::shared_ptr<const TableDefinition>, 2>
      tables_;  ///< For data files and for change files.
};

}  // namespace

SourcePtr open_change_feed(const std::shared_ptr<Store>& store, const FeedRange& range,
                           const Settings& settings) {
  return std::make_shared<ChangeFeed>(std::make_shared<CommitRange>(store, range, settings));
}

}  // namespace deltaic
