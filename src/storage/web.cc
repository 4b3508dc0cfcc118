#include <memory>
#include <optional>
#include <string>

#include "storage/bucket.h"

namespace deltaic {
namespace {

/// A plain web server, which can only be read.
class Web final : public ReadOnlyBucket {
 public:
  Web(const Url& url, const StorageOptions& options)
      : ReadOnlyBucket(url.origin(), "over HTTP"), http_(options.http()) {
    if (!url.user.empty()) headers_["authorization"] = basic_authorization(url.user, url.password);
  }

  std::optional<Download> get(const std::string& key, std::optional<ByteRange> range) override {
    return to_download(call("GET", key, range_header(range)), key);
  }

  std::optional<FileInfo> stat(const std::string& key) override {
    return to_info(call("HEAD", key, {}), key);
  }

 private:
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
