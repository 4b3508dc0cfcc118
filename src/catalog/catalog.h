#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "deltaic/settings.h"

// The embedded catalog: a Delta table, `_catalog` in the warehouse, with a row for each catalog,
// schema and table. Every change overwrites it, so changes are serializable and need no lock.

namespace deltaic {

/// In lower case: a catalog, with perhaps a schema, with perhaps a table.
using FullName = std::vector<std::string>;

struct CatalogEntry {
  std::string location;  ///< Of a table.
  bool managed = false;
  std::string comment;

  bool operator==(const CatalogEntry&) const = default;
};

/// Sorted, so that each name is followed by those within it.
using CatalogEntries = std::map<FullName, CatalogEntry>;

/// Such as main.default.`my table`.
std::string display_name(const FullName& name);

/// Whether `name` lies in the catalog or schema `parent`.
bool is_within(const FullName& name, const FullName& parent);

/// Throws unless the entries have the name, and says what is missing.
const CatalogEntry& require_entry(const CatalogEntries& entries, const FullName& name);

class Catalog {
 public:
  /// `warehouse` is a path, a URL, or empty for DELTAIC_WAREHOUSE or else ./deltaic-warehouse.
  Catalog(std::string_view warehouse, const Settings& settings);

  [[nodiscard]] const std::string& warehouse() const { return warehouse_; }

  /// With the options of the warehouse's URL.
  [[nodiscard]] const Settings& settings() const { return settings_; }

  /// A warehouse that does not exist yet has main.default.
  [[nodiscard]] CatalogEntries read() const;

  /// Commits what `edit` makes of the entries. After a lost race it is called again.
  void change(const std::function<void(CatalogEntries&)>& edit) const;

  /// A folder that no table has had.
  [[nodiscard]] std::string new_location(const FullName& name) const;

  /// Throws if dropping a managed table could delete files at `location`, or if a table that
  /// `is_named` would hold the warehouse.
  void require_apart(const CatalogEntries& entries, const std::string& location,
                     bool is_named) const;

  /// Deletes a managed table's folder, apart from what its shallow clones use and tables that
  /// someone put inside it.
  void delete_files(const std::string& location) const;

  /// Deletes what dropped tables left for clones that no longer use it.
  void delete_remains() const;

 private:
  struct Version;
  [[nodiscard]] Version load() const;

  std::string warehouse_;
  Settings settings_;
};

}  // namespace deltaic
