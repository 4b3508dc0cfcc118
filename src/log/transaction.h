#pragma once

#include <unordered_set>

#include "base/json.h"
#include "deltaic/write_options.h"
#include "log/snapshot.h"
#include "protocol/predicate.h"

namespace deltaic {

/// What the history says about a commit.
struct Operation {
  std::string name;
  std::map<std::string, std::string> parameters;
  std::map<std::string, int64_t> metrics;
};

/// A conflict that working from a later version can resolve.
struct LostRace : Error {
  explicit LostRace(const std::string& message) : Error(ErrorCode::Conflict, message) {}
};

struct CommitOutcome {
  int64_t version;  ///< The latest that the transaction has seen or made.
  bool committed;   ///< False if its transaction ids were replays.
};

/// The one way to change a table. It records what an operation reads and writes, and commits that
/// as the next version unless a concurrent commit would make the outcome unserializable.
class Transaction {
 public:
  /// `base` is the version that the operation works from, or null if it creates the table.
  /// Throws if Deltaic cannot write that table.
  Transaction(std::shared_ptr<Store> store, SnapshotPtr base, const Settings& settings,
              CommitOptions options);

  /// Whether the table has recorded all its transaction ids. Throws if it has only some.
  [[nodiscard]] bool is_replay() const;

  void set_definition(TableDefinition definition);

  /// The table as it will be after the commit.
  [[nodiscard]] const TableDefinition& definition() const;

  /// Declares that the outcome depends on the rows that satisfy `predicate`, and on a file of them.
  void read_rows(Predicate predicate) { read_predicates_.push_back(std::move(predicate)); }
  void read_file(const AddFile& file);
  void read_everything();

  void add(AddFile file) { actions_.adds.push_back(std::move(file)); }
  void set_domain(DomainMetadata domain) { domains_.push_back(std::move(domain)); }
  void add(ChangeFile file) { actions_.changes.push_back(std::move(file)); }
  void remove(const AddFile& file, bool data_change = true);

  /// Declares that an added file may be live already, or a removed one not.
  void may_repeat_files() { may_repeat_files_ = true; }

  /// For an operation that found nothing to do: throws if a later commit could change that.
  void confirm_reads() { catch_up(); }

  /// Throws if the table forbids it.
  void require_removable() const;
  [[nodiscard]] bool is_empty() const {
    return actions_.adds.empty() && actions_.removes.empty() && actions_.transactions.empty() &&
           actions_.metadata.empty();
  }

  [[nodiscard]] const std::vector<AddFile>& added() const { return actions_.adds; }
  [[nodiscard]] int64_t removed_count() const { return std::ssize(actions_.removes); }

  /// Throws `Conflict` if nothing was committed because of another writer, and `CommitUnknown` if
  /// the outcome could not be established. `keep_files` is told before each attempt that the added
  /// files may be needed, and afterwards if they are surely not, so no failure can lose them.
  CommitOutcome commit(
      const Operation& operation, const std::function<void(bool)>& keep_files = [](bool) {});

 private:
  [[nodiscard]] bool is_blind_append() const {
    return read_predicates_.empty() && actions_.removes.empty();
  }
  [[nodiscard]] bool are_replays(const std::map<std::string, AppTransaction>& recorded) const;
  [[nodiscard]] std::string commit_info(const Operation& operation,
                                        std::optional<int64_t> stamp) const;
  bool try_commit(const Operation& operation, const std::function<void(bool)>& keep_files);
  bool catch_up();
  std::optional<int64_t> stamp();
  void number_rows();
  void follow_definition(const Actions& winner);
  void check_files(const Actions& winner) const;
  [[noreturn]] void conflict(std::string_view reason) const;
  [[nodiscard]] std::optional<Checksum> next_checksum() const;
  void maintain() const noexcept;

  std::shared_ptr<Store> store_;
  SnapshotPtr base_;
  Settings settings_;
  CommitOptions options_;
  std::string id_;
  int64_t next_version_;
  std::unique_ptr<TableDefinition> new_definition_;
  std::vector<Predicate> read_predicates_;
  std::unordered_set<std::string> read_paths_;
  bool reads_all_files_ = false;
  bool may_repeat_files_ = false;
  std::optional<int64_t> stamp_;
  Actions actions_;
  std::vector<DomainMetadata> domains_;
  std::optional<int64_t> last_row_id_;
  std::optional<std::vector<size_t>> unnumbered_;  ///< The added files that came without row ids.
};

}  // namespace deltaic
