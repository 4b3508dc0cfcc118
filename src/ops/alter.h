#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "deltaic/write_options.h"
#include "log/transaction.h"

namespace deltaic {

/// A table's definition while a statement changes it. Each method checks its own rules.
class TableEdit {
 public:
  using Names = std::vector<std::string>;

  /// Where a column goes among its siblings. By default last.
  struct Place {
    bool first = false;
    std::optional<std::string> after;
  };

  explicit TableEdit(const SnapshotPtr& base);

  Field& column(const Names& names);
  void add_column(const Names& parent, Field field, const Place& place);
  void move_column(const Names& names, const Place& place);
  void rename_column(const Names& names, const std::string& name);
  void drop_column(const Names& names);
  void widen_column(const Names& names, const DataType& type);
  void sync_identity(const Names& names);

  void set_properties(const Properties& properties);
  void unset_property(const std::string& key);
  void add_constraint(const std::string& name, const std::string& sql);
  void drop_constraint(const std::string& name, bool if_exists);

  Schema schema;
  Metadata metadata;
  std::optional<std::vector<Names>> cluster_by;

 private:
  Schema& siblings(const Names& names);
  void require_unused(const Names& names, std::string_view verb, bool needs_mapping) const;

  /// Renames a column among those that a property lists for statistics, or drops it from them.
  void follow_in_statistics(const Names& names, const std::optional<std::string>& name);

  SnapshotPtr base_;
};

/// Commits what `edit` makes of the table, after checking new rules against its rows. After a lost
/// race it is called again.
int64_t alter_table(const SnapshotPtr& base, const std::string& operation,
                    const std::function<void(TableEdit&)>& edit, const CommitOptions& options = {});

}  // namespace deltaic
