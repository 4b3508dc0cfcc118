#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "deltaic/actions.h"
#include "deltaic/error.h"
#include "scheduler.h"

namespace deltaic::simulation {

constexpr auto kWarehouse = "/simulated/warehouse";
constexpr int64_t kFileRetention = kDay;

struct Row {
  int64_t key;
  int64_t value;

  auto operator<=>(const Row&) const = default;
};

using Rows = std::multiset<Row>;

/// The catalog's tables, each with its location.
using Names = std::map<std::string, std::string>;

using Counts = std::map<std::string, int64_t>;

struct Version {
  Rows rows;
  std::map<std::string, int64_t> transactions;
  int64_t begun_at = 0;  ///< When the request that made it began.
};

struct History {
  std::vector<Version> versions;
  bool is_published = false;  ///< It has had a name, or is known by its path.
  bool is_dropped = false;
  int64_t log_removals = 0;
};

/// One call of the API, with what it means.
struct Request {
  std::string table;                     ///< A name or a path.
  std::function<void(Rows&)> edit_rows;  ///< Empty for upkeep, which may commit often.
  std::optional<AppTransaction> transaction;
  std::function<bool(Names&)> edit_names;  ///< False if it cannot be done.
  bool reads_expired_version = false;

  // The model fills in the rest.
  struct Start {
    int64_t version = -1;
    std::optional<int64_t> handle_version;  ///< If it works from a version opened earlier.
    int64_t log_removals = 0;
  };
  int64_t begun_at = 0;
  std::map<std::string, Start> starts;     ///< For the tables that existed.
  std::vector<Names> catalogs;             ///< Each state of the catalog while it ran.
  std::map<std::string, int64_t> commits;  ///< The last in each table.
  bool has_edited_names = false;
  bool has_ended = false;
  bool was_refused = false;
};

/// What the tables must hold. It sees who creates each log entry, but never what is in it, and
/// applies that request's meaning to the version before. So if every version reads as the model
/// says, the history is serializable in the order of the log.
class Model {
 public:
  Model(Scheduler& scheduler, Counts& counts) : scheduler_(scheduler), counts_(counts) {}

  Request& begin(std::string table);
  void succeed(Request& request);
  void refuse(Request& request, const Error& error, bool met_fault);

  /// Checks what a reader saw.
  void check_rows(const std::string& location, int64_t version, const Rows& rows);
  void check_is_latest(const Request& request, const std::string& location, int64_t version);
  void check_committed(const Request& request, int64_t version);

  void note_written(const std::string& path, Request* author);
  void note_removed(const std::string& path);
  void note_power_failure() { ++losses_; }

  /// Grows whenever a version that was readable might have ceased to be.
  [[nodiscard]] int64_t losses() const { return losses_; }

  /// Whether it is too recent for any vacuum or clean-up, whatever their clocks say.
  [[nodiscard]] bool is_retained(const std::string& location, int64_t version) const;

  [[nodiscard]] const std::map<std::string, History>& tables() const { return tables_; }
  [[nodiscard]] const Names& names() const { return names_; }

  void count(const std::string& event) { ++counts_[event]; }

  /// Keeps the first. It does not throw, since the product could catch that.
  void report(const std::string& violation);
  [[nodiscard]] const std::string& violation() const { return violation_; }

 private:
  void commit_rows(const std::string& location, int64_t version, Request& author);
  void commit_names(int64_t version, Request& author);
  [[nodiscard]] bool has_committed_rows(const Request& request) const;
  [[nodiscard]] bool could_do_nothing(const Request& request) const;
  [[nodiscard]] bool is_excused(const Request& request, ErrorCode code, bool met_fault) const;

  /// Whether `test` holds for a table that the request may have meant.
  [[nodiscard]] bool any_target(
      const Request& request,
      const std::function<bool(const History&, const Request::Start&)>& test) const;

  Scheduler& scheduler_;
  Counts& counts_;
  std::deque<Request> requests_;
  std::map<std::string, History> tables_;
  Names names_;
  int64_t catalog_versions_ = 0;
  int64_t losses_ = 0;
  std::string violation_;
};

}  // namespace deltaic::simulation
