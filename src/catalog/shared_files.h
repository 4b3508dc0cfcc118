#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "catalog/sharing_client.h"
#include "storage/bucket.h"

namespace deltaic {

/// The files of a shared table, behind URLs that expire. A key is a folder that names a request to
/// the server, such as 7/ or 3-5/, and an id from its answer. So any process can ask for a new URL.
class SharedFiles final : public ReadOnlyBucket {
 public:
  explicit SharedFiles(SharingClient own_client)
      : ReadOnlyBucket(own_client.name(), "of a share"), client(std::move(own_client)) {}

  /// The answer for a version. A recipient without the history gets it while it is the latest.
  [[nodiscard]] SharingAnswer files_at(int64_t version) const;

  /// Keeps the answer's URLs, and puts its files into the folder for a version, or for changes up
  /// to `last`.
  void adopt(SharingAnswer& answer, std::optional<int64_t> last = {});

  std::optional<Download> get(const std::string& key, std::optional<ByteRange> range) override;
  std::optional<FileInfo> stat(const std::string& key) override;

  const SharingClient client;

 private:
  struct Links {
    std::string folder;
    std::map<std::string, std::string> by_id;
    std::string refresh_token;
  };
  using LinksPtr = std::shared_ptr<const Links>;

  /// The folder's URLs, fetched anew if they are missing or are the `stale` ones.
  LinksPtr links_of(const std::string& folder, const LinksPtr& stale);
  [[nodiscard]] SharingAnswer ask_again(const std::string& folder, const LinksPtr& stale) const;
  LinksPtr keep(const std::string& folder, SharingAnswer& answer);

  std::mutex mutex_;
  std::deque<LinksPtr> recent_;
};

}  // namespace deltaic
