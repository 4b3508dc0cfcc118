#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "data/source.h"
#include "engine/query.h"
#include "ops/write.h"

namespace deltaic {

/// The parts of a table's name as written: up to three names, or `delta` and a path.
using Name = std::vector<std::string>;

bool is_path(const Name& name);

/// Whether it is `csv`, `json` or `parquet` and a path.
bool is_file_path(const Name& name);

class Unity;

/// What lasts from one statement to the next. Any thread may use it.
class Session {
 public:
  Session(std::string_view warehouse, const Settings& own_settings, Dialect own_dialect)
      : catalog(warehouse, own_settings), settings(catalog.settings()), dialect(own_dialect) {}

  /// Completes a name from the current schema, to `length` parts: 2 for a schema, 3 for a table.
  [[nodiscard]] FullName full_name(const Name& name, size_t length = 3) const;
  void use(FullName schema);

  /// Registered rows and temporary views, which hide tables of the same name.
  [[nodiscard]] std::optional<Resolved> find_temporary(const Name& name) const;
  [[nodiscard]] std::vector<std::string> temporary_names() const;
  void set_temporary(std::string_view name, std::optional<Resolved> content);

  const Catalog catalog;
  const Settings settings;
  const Dialect dialect;
  std::atomic<bool> overwrites_dynamically = false;
  std::atomic<bool> merges_schemas = false;
  std::atomic<bool> checks_retention = true;

 private:
  mutable std::mutex mutex_;
  FullName current_ = {"main", "default"};
  std::map<std::string, Resolved> temporary_;
};

/// One attempt at a statement, which sees each table at one version.
class Execution {
 public:
  explicit Execution(Session& own_session) : session(own_session) {}

  /// Those of the warehouse's own catalog.
  [[nodiscard]] const CatalogEntries& entries();

  /// The attached Unity Catalog, if it has the name's catalog, which then hides the warehouse's.
  /// For no name, whichever is attached.
  [[nodiscard]] std::shared_ptr<const Unity> unity(const FullName& name = {});

  /// All catalogs, and at least what lies within each leading part of `scope`.
  [[nodiscard]] CatalogEntries entries(const FullName& scope);
  [[nodiscard]] std::shared_ptr<Store> store(const Name& name);
  [[nodiscard]] bool is_managed(const Name& name);

  /// The store at a location that the warehouse's catalog holds, or is about to.
  [[nodiscard]] std::shared_ptr<Store> listed_store(const std::string& location) const;

  /// The latest version when first asked for. The first is null if there is no table.
  SnapshotPtr try_snapshot(const std::shared_ptr<Store>& store);
  SnapshotPtr snapshot(const Name& name);
  SnapshotPtr snapshot(const TableName& table);

  Resolved resolve(const TableName& table);
  [[nodiscard]] TableResolver resolver() {
    return [this](const TableName& table) { return resolve(table); };
  }
  BatchStream query(const Query& query, ResultLayout layout = ResultLayout::Classic) {
    return run_query(query, session.dialect, resolver(), session.settings, layout);
  }

  /// Whether a query has read the latest rows of the table.
  [[nodiscard]] bool has_read(const Store& store) const { return read_.contains(store.locate()); }

  Session& session;
  bool may_rerun = true;  ///< Cleared by a statement that would bury the rows of a race's winner.

 private:
  std::optional<CatalogEntries> entries_;
  std::optional<CatalogEntries> unity_catalogs_;
  std::map<std::string, SnapshotPtr> snapshots_;
  std::set<std::string> read_;
  std::map<Name, SourcePtr> files_;
};

}  // namespace deltaic
