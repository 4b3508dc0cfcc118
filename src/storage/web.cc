#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/fail.h"
#include "storage/bucket.h"

namespace deltaic {
namespace {

/// A plain web server, which can only be read.
class Web final : public Bucket {
 public:
  Web(const Url& url, const StorageOptions& options) : Bucket(url.origin()), http_(options.http()) {
    if (!url.user.empty()) headers_["authorization"] = basic_authorization(url.user, url.password);
  }

  std::optional<Download> get(const std::string& key, std::optional<ByteRange> range) override {
    return to_download(call("GET", key, range_header(range)), key);
  }

  std::optional<FileInfo> stat(const std::string& key) override {
    return to_info(call("HEAD", key, {}), key);
  }

  [[nodiscard]] bool can_list() const override { return false; }

  std::vector<FolderEntry> list(const std::string& folder, const std::string& /*from*/,
                                bool /*is_deep*/) override {
    fail(ErrorCode::Unsupported, "Cannot list {}: HTTP has no listings", locate(folder));
  }

  void expect_write(const std::string& /*key*/) override { refuse(); }
  bool put(const std::string& /*key*/, std::span<const BufferPtr> /*parts*/,
           Put /*mode*/) override {
    refuse();
  }
  std::unique_ptr<Upload> start_upload(const std::string& /*key*/) override { refuse(); }
  void remove(std::span<const std::string> /*keys*/) override { refuse(); }

 private:
  [[noreturn]] void refuse() const {
    fail(ErrorCode::Forbidden, "Cannot write to {}: tables over HTTP are read only", locate(""));
  }

  [[nodiscard]] HttpResponse call(const char* method, const std::string& key,
                                  Headers headers) const {
    headers.insert(headers_.begin(), headers_.end());
    // A cache must not hide a new commit. Parquet files never change.
    if (!key.ends_with(".parquet")) headers["cache-control"] = "no-cache";
    return send({.method = method,
                 .url = locate(escape_path(key)),
                 .headers = headers,
                 .follows_redirects = true},
                http_);
  }

  HttpOptions http_;
  Headers headers_;
};

}  // namespace

std::shared_ptr<Bucket> open_web(const Url& url, const StorageOptions& options) {
  return std::make_shared<Web>(url, options);
}

}  // namespace deltaic
