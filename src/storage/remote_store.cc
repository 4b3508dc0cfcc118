#include "storage/remote_store.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"
#include "storage/bucket.h"
#include "storage/remote_file.h"
#include "storage/remote_sink.h"

namespace deltaic {
namespace {

/// In the order of `Vendor`.
constexpr std::array kOpeners = {open_s3, open_azure, open_gcs, open_hdfs, open_lakefs, open_web};

/// Whoever owns an account there never sees the credentials that are sent to it.
constexpr std::array kAzureDomains = {".core.windows.net", ".core.chinacloudapi.cn",
                                      ".core.usgovcloudapi.net", ".fabric.microsoft.com"};

Vendor require_vendor(const Url& url) {
  if (const auto vendor = vendor_of(url.scheme)) return *vendor;
  fail(ErrorCode::Unsupported,
       "Deltaic cannot reach '{}://' locations. It knows s3, abfs, az, gs, hdfs, lakefs, http and "
       "https",
       url.scheme);
}

std::shared_ptr<Bucket> open_bucket(const Url& url, const StorageOptions& options) {
  return kOpeners.at(static_cast<size_t>(require_vendor(url)))(url, options);
}

/// Whether the credentials for `home` may go with a request for `url`: that is, to the same server.
bool is_same_server(const Url& home, const Url& url) {
  const Vendor vendor = require_vendor(home);
  if (vendor != require_vendor(url)) return false;
  if (vendor == Vendor::Web || vendor == Vendor::Hdfs) return url.origin() == home.origin();
  return vendor != Vendor::Azure || (url.user.empty() ? home.user.empty() : url.host == home.host);
}

std::string to_key(std::string_view path) {
  path.remove_prefix(std::min(path.find_first_not_of('/'), path.size()));
  if (path.find("./") == std::string_view::npos) return std::string(path);
  return std::filesystem::path(path).lexically_normal();
}

class RemoteStore final : public Store {
 public:
  RemoteStore(std::string address, Url url, StorageOptions options)
      : address_(std::move(address)),
        url_(std::move(url)),
        options_(std::move(options)),
        bucket_(open_bucket(url_, options_)),
        root_(to_key(url_.path + '/')) {
    while (root_.ends_with("//")) root_.pop_back();
  }

  [[nodiscard]] bool is_remote() const override { return true; }
  [[nodiscard]] bool can_list() const override { return bucket_->can_list(); }
  [[nodiscard]] std::string address() const override { return address_; }

  [[nodiscard]] std::string locate(std::string_view path) const override {
    if (path.empty()) return bucket_->locate(root_.substr(0, root_.size() - 1));
    if (is_remote_url(path) && !is_own(parse_url(path, false))) return std::string(path);
    return bucket_->locate(resolve(path).key);
  }

  [[nodiscard]] std::shared_ptr<Store> neighbor(std::string_view location) const override {
    return std::make_shared<RemoteStore>(std::string(location), reachable(location), options_);
  }

  [[nodiscard]] std::vector<FolderEntry> list(std::string_view folder,
                                              std::string_view from) const override {
    const std::string prefix = folder_key(folder);
    // Some services leave out the key that they start from.
    const std::string before = from.empty()
                                   ? ""
                                   : prefix + std::string(from.substr(0, from.size() - 1)) +
                                         static_cast<char>(from.back() - 1) + '~';
    std::vector<FolderEntry> entries = list_bucket(prefix, before, false);
    for (FolderEntry& entry : entries) {
      entry.name.erase(0, prefix.size());
      if (entry.name.ends_with('/')) entry.name.pop_back();
    }
    std::erase_if(
        entries, [&](const FolderEntry& entry) { return entry.name.empty() || entry.name < from; });
    std::ranges::sort(entries, {}, &FolderEntry::name);
    return entries;
  }

  /// A file whose time the service does not tell is new, so that nothing deletes it for its age.
  [[nodiscard]] std::vector<FolderEntry> list_bucket(const std::string& prefix,
                                                     const std::string& after, bool is_deep) const {
    std::vector<FolderEntry> entries = bucket_->list(prefix, after, is_deep);
    for (FolderEntry& entry : entries) {
      if (entry.info && entry.info->modified_millis == 0)
        entry.info->modified_millis = now_millis();
    }
    return entries;
  }

  [[nodiscard]] Lister lister(std::string_view top) const override {
    std::map<std::string, std::vector<FolderEntry>> folders = {{std::string(top), {}}};
    for (const FolderEntry& file : list_bucket(folder_key(top), "", true)) {
      const std::string path = file.name.substr(root_.size());
      size_t start = top.size();
      for (size_t end = 0; (end = path.find('/', start)) != std::string::npos; start = end + 1) {
        if (folders.try_emplace(path.substr(0, end + 1)).second)
          folders[path.substr(0, start)].push_back({path.substr(start, end - start), true});
      }
      if (start < path.size())
        folders[path.substr(0, start)].push_back({path.substr(start), false, file.info});
    }
    return [folders = std::move(folders)](const std::string& folder) { return folders.at(folder); };
  }

  [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const override {
    const auto [bucket, key] = resolve(path);
    return bucket->stat(key);
  }

  [[nodiscard]] std::shared_ptr<arrow::io::RandomAccessFile> open(
      std::string_view path, std::optional<int64_t> size) const override {
    const auto [bucket, key] = resolve(path);
    return RemoteFile::open(bucket, key, size);
  }

  [[nodiscard]] BufferPtr read(std::string_view path) const override {
    const auto [bucket, key] = resolve(path);
    return bucket->get(key, std::nullopt).value_or(Download()).bytes;
  }

  [[nodiscard]] std::optional<SignedUrl> presign(std::string_view path, int64_t seconds) const {
    return bucket_->presign(own_key(path), seconds);
  }

  void expect_write() override { bucket_->expect_write(root_ + "_delta_log/"); }

  std::unique_ptr<FileSink> create(std::string_view path) override {
    return make_remote_sink(bucket_, own_key(path));
  }

  bool put_if_absent(std::string_view path, std::span<const BufferPtr> parts) override {
    return bucket_->put(own_key(path), parts, Bucket::Put::IfAbsent);
  }

  void put(std::string_view path, std::span<const BufferPtr> parts) override {
    bucket_->put(own_key(path), parts, Bucket::Put::Replace);
  }

  void put_hint(std::string_view path, std::span<const BufferPtr> parts) override {
    bucket_->put(own_key(path), parts, Bucket::Put::Hint);
  }

  void remove(std::string_view path) override { bucket_->remove(std::array{own_key(path)}); }

  void remove_all(const std::vector<std::string>& paths, int /*threads*/) override {
    std::vector<std::string> keys;
    for (const std::string& path : paths) keys.push_back(own_key(path));
    bucket_->remove(keys);
  }

 private:
  struct Object {
    std::shared_ptr<Bucket> bucket;
    std::string key;
  };

  [[nodiscard]] bool is_own(const Url& url) const {
    return url.host == url_.host && is_same_server(url_, url) &&
           (require_vendor(url) != Vendor::Azure || url.user == url_.user);
  }

  /// A log is data, so it may not lead to the local disk or take credentials elsewhere.
  [[nodiscard]] Url reachable(std::string_view location) const {
    if (!is_remote_url(location) || !is_same_server(url_, parse_url(location, false)))
      fail(ErrorCode::Unsupported,
           "A table at {} cannot share files with {}, which is on another store", locate({}),
           location);
    return parse_url(location, false);
  }

  [[nodiscard]] Object resolve(std::string_view path) const {
    if (!is_remote_url(path))
      return {bucket_,
              to_key(path.starts_with('/') ? std::string(path) : root_ + std::string(path))};
    const Url url = reachable(path);
    return {is_own(url) ? bucket_ : open_bucket(url, options_), to_key(url.path)};
  }

  [[nodiscard]] std::string own_key(std::string_view path) const {
    auto [bucket, key] = resolve(path);
    if (bucket != bucket_ || !key.starts_with(root_))
      fail(ErrorCode::Forbidden, "Cannot change {}, which is outside {}", path, locate({}));
    return key;
  }

  [[nodiscard]] std::string folder_key(std::string_view folder) const {
    return root_ + std::string(folder) + (folder.empty() || folder.ends_with('/') ? "" : "/");
  }

  std::string address_;
  Url url_;
  StorageOptions options_;
  std::shared_ptr<Bucket> bucket_;
  std::string root_;  ///< Empty, or ends in a slash.
};

}  // namespace

std::shared_ptr<Store> make_remote_store(std::string_view location, const GivenOptions& given,
                                         std::optional<Credentials> vended) {
  Url url = parse_url(location);
  const Vendor vendor = require_vendor(url);
  if (vendor == Vendor::Web) {
    url.path = percent_decode(url.path);
  } else if (!url.password.empty()) {
    fail(ErrorCode::InvalidArgument, "Give credentials as options, and not before the @ of {}",
         location);
  }
  StorageOptions options(vendor, given, url.query);
  options.vended = std::move(vended);
  return std::make_shared<RemoteStore>(std::string(location), std::move(url), std::move(options));
}

bool takes_credentials_away(std::string_view location, std::string_view home,
                            const GivenOptions& given) {
  const Url url = parse_url(location);
  // Options can name an endpoint, and a catalog is never given any to store.
  if (!url.query.empty()) return true;
  const Vendor vendor = require_vendor(url);
  if (vendor != Vendor::Hdfs && vendor != Vendor::Azure) return false;
  if (is_remote_url(home) && is_same_server(parse_url(home), url)) return false;
  const StorageOptions options(vendor, given);
  if (vendor == Vendor::Hdfs) return options.has("delegation_token");
  const bool names_host = !url.user.empty() && url.host.find_first_of(".:") != std::string::npos &&
                          !options.has("endpoint");
  return names_host && std::ranges::none_of(kAzureDomains, [&](const char* domain) {
           return url.host.ends_with(domain);
         });
}

std::optional<SignedUrl> presign(const Store& store, std::string_view path, int64_t seconds) {
  const auto* remote = dynamic_cast<const RemoteStore*>(&store);
  return remote != nullptr ? remote->presign(path, seconds) : std::nullopt;
}

}  // namespace deltaic
