#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "catalog/unity_client.h"
#include "log/snapshot.h"

namespace deltaic {

/// The names of an attached Unity Catalog.
class Unity {
 public:
  explicit Unity(UnityClient client) : client_(std::move(client)) {}

  /// The catalogs, and what lies within each leading part of `scope` that exists.
  [[nodiscard]] CatalogEntries entries(const FullName& scope) const;

  /// Null if there is no such table.
  [[nodiscard]] std::shared_ptr<Store> try_open(const FullName& table) const;
  [[nodiscard]] std::shared_ptr<Store> open(const FullName& table) const;

  /// The store for a new table. One without a location is managed, and its first commit names it.
  /// One with a location gets its name from `adopt`.
  [[nodiscard]] std::shared_ptr<Store> prepare(const FullName& table,
                                               const std::optional<std::string>& location) const;
  void adopt(const FullName& table, const Snapshot& snapshot) const;

  /// Makes a catalog or a schema. Returns false if it exists.
  [[nodiscard]] bool create(const FullName& name, const std::string& comment) const;

  /// The server decides what becomes of a managed table's files.
  void drop(const FullName& name, bool if_exists, bool cascades) const;
  void rename(const FullName& table, const FullName& target) const;

 private:
  UnityClient client_;
};

}  // namespace deltaic
