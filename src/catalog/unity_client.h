#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "deltaic/settings.h"
#include "storage/options.h"
#include "storage/store.h"

namespace deltaic {

/// The REST API of a Unity Catalog server. Paths start after /api/2.1/unity-catalog.
class UnityClient {
 public:
  /// Nothing unless the settings or the environment have `unity_url`.
  static std::optional<UnityClient> attach(const Settings& settings);

  [[nodiscard]] HttpResponse call(std::string method, const std::string& path,
                                  std::string body = {}, HttpRequest::Kind kind = {}) const;

  /// The items of a listing, from all its pages.
  [[nodiscard]] std::vector<JsonValue> list(const std::string& kind, const Fields& query) const;

  /// The store at a location of the catalog's, with the credentials that `path` vends for it.
  /// Without a path, they are those of the external location that holds it.
  [[nodiscard]] std::shared_ptr<Store> open(const std::string& location,
                                            const std::string& path = {}) const;

  /// In the Delta API: of a schema with two names, and of a table with three.
  static std::string path_of(const FullName& name);

 private:
  UnityClient(Settings settings, const StorageOptions& options);

  [[nodiscard]] Credential table_credential(const std::string& path) const;
  [[nodiscard]] Credential path_credential(const std::string& location) const;

  Settings settings_;
  HttpOptions http_;
  std::string base_;
  std::string token_;
  bool vends_;
};

}  // namespace deltaic
