#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// Changing rows, and reading what changed.

namespace deltaic {

/// Each is a column or a dotted field, and the SQL of its new value.
using Assignments = std::vector<std::pair<std::string, std::string>>;

struct MergeClause {
  enum class When : uint8_t { Matched, NotMatched, NotMatchedBySource };
  enum class Action : uint8_t { Update, Delete, Insert };

  When when = When::Matched;
  Action action = Action::Update;
  std::string condition;  ///< SQL. An empty one always holds.
  std::optional<Assignments>
      assignments;                  ///< By default each column from the source's of that name.
  std::vector<std::string> except;  ///< Columns that the default leaves out.
};

struct Merge {
  std::string condition;
  std::string source_alias;
  std::string target_alias;
  std::vector<MergeClause> clauses;  ///< For each row, the first that applies counts.
};

struct ChangeResult {
  int64_t version = 0;  ///< The table's version afterwards.
  int64_t source_rows = 0;
  int64_t rows_inserted = 0;
  int64_t rows_updated = 0;
  int64_t rows_deleted = 0;
  int64_t rows_copied = 0;  ///< Unchanged, into new files.
  int64_t files_scanned = 0;
  int64_t files_skipped = 0;
  int64_t files_added = 0;
  int64_t files_removed = 0;
  int64_t vectors_written = 0;
  int64_t scan_millis = 0;
  int64_t total_millis = 0;
};

/// The commits whose changes are wanted, ends included. Times are ISO 8601.
struct FeedRange {
  std::optional<int64_t> first_version;  ///< By default 0.
  std::optional<int64_t> last_version;   ///< By default the latest.
  std::optional<std::string> first_time;
  std::optional<std::string> last_time;
  bool allow_later = false;  ///< A start after the latest commit gives no rows, and no error.
};

}  // namespace deltaic
