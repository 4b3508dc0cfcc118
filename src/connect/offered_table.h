#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "connect/sharing_config.h"
#include "connect/sharing_request.h"
#include "log/snapshot.h"

namespace deltaic {

/// What a recipient is told of a table at one version, or over a range of commits.
struct Offer {
  struct Item {
    std::variant<AddFile, RemoveFile, ChangeFile, Metadata, Protocol> action;
    int64_t version = 0;
    std::optional<int64_t> millis;  ///< Of its commit, in a range.
  };

  int64_t first_version = 0;
  SnapshotPtr start;  ///< Defines the table before the items.
  SnapshotPtr end;

  /// Their files lie in the table's folder, and have the paths that its store uses.
  std::vector<Item> items;
  bool has_deletion_vectors = false;
};

/// A table of a share. Any thread may call. A request for what is not shared is `Forbidden`, and
/// whatever is not the recipient's fault is a `Storage` error, whose message is for the provider
/// alone.
class OfferedTable {
 public:
  /// Throws if there is no such table. `own_name` is share.schema.table.
  OfferedTable(std::string own_name, SharingConfig::Table config, const Settings& settings);

  /// Throws unless the request stays within the history that is shared.
  void require_allowed(const SharingRequest& request) const;

  [[nodiscard]] int64_t version(const SharingRequest& request);
  [[nodiscard]] std::shared_ptr<const Offer> offer(const SharingRequest& request);

  /// Null if there is no such file in the table's folder.
  [[nodiscard]] std::shared_ptr<arrow::io::RandomAccessFile> open(const std::string& path) const;

  [[nodiscard]] const Store& store() const { return *store_; }

  const std::string name;

 private:
  template <class Work>
  auto guarded(Work work) const;

  SnapshotPtr latest();
  SnapshotPtr snapshot(const SharingRequest& request);
  void require_shared(int64_t number) const;
  [[nodiscard]] std::string inner_path(const std::string& path) const;
  void add_file(Offer& to, Offer::Item item) const;
  [[nodiscard]] Offer offer_commits(const SharingRequest& request) const;

  SharingConfig::Table config_;
  Settings settings_;
  std::shared_ptr<Store> store_;

  std::mutex latest_mutex_;
  SnapshotPtr latest_;
  std::mutex files_mutex_;
  std::shared_ptr<const Offer> files_;  ///< Of the version last asked for.
};

}  // namespace deltaic
