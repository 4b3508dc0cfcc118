#include <fmt/format.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"
#include "net/crypto.h"
#include "storage/bucket.h"
#include "storage/google_credentials.h"
#include "storage/signature_v4.h"

namespace deltaic {
namespace {

FileInfo info_of(const JsonValue& object) {
  return {object["size"].integer().value_or(0), parse_iso_millis(object["updated"].text())};
}

/// A bucket of Google Cloud Storage, through the JSON API.
class Gcs final : public Bucket {
 public:
  Gcs(const Url& url, const StorageOptions& options)
      : Bucket(url.origin()),
        account_(options),
        http_(options.http()),
        name_(escape_component(url.host)),
        objects_(fmt::format("/storage/v1/b/{}/o", name_)) {}

  std::optional<Download> get(const std::string& key, std::optional<ByteRange> range) override {
    return to_download(call({"GET", url_of(key), {{"alt", "media"}}, range_header(range)}), key);
  }

  std::optional<FileInfo> stat(const std::string& key) override {
    const HttpResponse response = call({"GET", url_of(key)});
    if (response.status == 404) return std::nullopt;
    return info_of(require(response, "examine", key).json());
  }

  [[nodiscard]] std::optional<SignedUrl> presign(const std::string& key,
                                                 int64_t seconds) const override {
    if (account_.private_key.empty()) return std::nullopt;
    const auto sign = [&](const std::string& text) { return sign_rsa(account_.private_key, text); };
    return SignedUrl{
        SignatureV4("GOOG4-RSA-SHA256", "auto/storage/goog4_request")
            .presign(fmt::format("{}/{}/{}", account_.endpoint, name_, escape_path(key)), {},
                     "X-Goog-", account_.email, seconds, sign),
        now_millis() + ((seconds - 1) * 1000)};
  }

  std::vector<FolderEntry> list(const std::string& folder, const std::string& from,
                                bool is_deep) override {
    std::vector<FolderEntry> entries;
    for (std::string page;;) {
      Fields query = {{"prefix", folder},
                      {"fields", "kind,nextPageToken,prefixes,items(name,size,updated)"}};
      if (!is_deep) query.emplace_back("delimiter", "/");
      if (!from.empty()) query.emplace_back("startOffset", from);
      if (!page.empty()) query.emplace_back("pageToken", page);
      const JsonValue answer =
          require(call({"GET", account_.endpoint + objects_, query}), "list", folder).json();
      if (!answer["kind"])
        fail(ErrorCode::Storage, "Cannot list {}: the answer is not that of Cloud Storage",
             locate(folder));
      for (const JsonValue& item : answer["items"].items())
        entries.push_back({item["name"].text(), false, info_of(item)});
      for (const JsonValue& item : answer["prefixes"].items())
        entries.push_back({item.text(), true});
      if (page = answer["nextPageToken"].text(); page.empty()) return entries;
    }
  }

  bool put(const std::string& key, std::span<const BufferPtr> parts, Put mode) override {
    HttpRequest request = upload_request(key, "media");
    request.body = {parts.begin(), parts.end()};
    request.kind = kind_of(mode);
    if (mode == Put::IfAbsent) request.query.emplace_back("ifGenerationMatch", "0");
    const HttpResponse response = call(request);
    return response.status != 412 && require(response, "write", key).ok();
  }

  std::unique_ptr<Upload> start_upload(const std::string& key) override {
    HttpRequest request = upload_request(key, "resumable");
    request.set_body("{}");
    return std::make_unique<Session>(shared(this), key,
                                     require(call(request), "write", key).header("location"));
  }

  void remove(std::span<const std::string> keys) override {
    remove_each(keys, [&](const std::string& key) { return call({"DELETE", url_of(key)}); });
  }

 private:
  /// A resumable upload. Its URL is its authorization.
  class Session final : public Upload {
   public:
    Session(std::shared_ptr<Gcs> gcs, std::string key, std::string url)
        : gcs_(std::move(gcs)), key_(std::move(key)), url_(std::move(url)) {}

    [[nodiscard]] bool is_ordered() const override { return true; }

    std::string put(const Part& part) override {
      constexpr int kIncomplete = 308;
      HttpRequest request{.method = "PUT", .url = url_, .body = part.bytes};
      const int64_t end = part.offset + request.body_size();
      request.headers["content-range"] = fmt::format("bytes {}-{}/{}", part.offset, end - 1,
                                                     part.is_last ? std::to_string(end) : "*");
      // It may keep only some of the bytes, and skips those when they come again.
      request.should_retry = [&](const HttpResponse& answer) {
        return answer.status == kIncomplete &&
               !answer.header("range").ends_with(fmt::format("-{}", end - 1));
      };
      const HttpResponse response = send(request, gcs_->http_);
      if (response.status != kIncomplete || request.should_retry(response))
        gcs_->require(response, "write", key_);
      return response.json()["size"].text();
    }

    void complete(const std::vector<std::string>& receipts, int64_t size) override {
      if (receipts.back() != std::to_string(size))
        fail(ErrorCode::Storage, "Cannot write {}: it was stored with another size",
             gcs_->locate(key_));
    }

    void abort() override {
      send({.method = "DELETE", .url = url_, .kind = HttpRequest::Kind::CleanUp}, gcs_->http_);
    }

   private:
    std::shared_ptr<Gcs> gcs_;
    std::string key_;
    std::string url_;
  };

  [[nodiscard]] std::string url_of(const std::string& key) const {
    return account_.endpoint + objects_ + '/' + escape_component(key);
  }

  [[nodiscard]] HttpRequest upload_request(const std::string& key, const char* type) const {
    return {"POST",
            account_.endpoint + "/upload" + objects_,
            {{"uploadType", type}, {"name", key}},
            {{"content-type", "application/octet-stream"}}};
  }

  [[nodiscard]] HttpResponse call(HttpRequest request) const {
    return account_.credentials.send(
        std::move(request), http_, [](HttpRequest& attempt, const Credential& credential) {
          if (!credential.token.empty())
            attempt.headers["authorization"] = "Bearer " + credential.token;
        });
  }

  GoogleAccount account_;
  HttpOptions http_;
  std::string name_;
  std::string objects_;
};

}  // namespace

std::shared_ptr<Bucket> open_gcs(const Url& url, const StorageOptions& options) {
  return std::make_shared<Gcs>(url, options);
}

}  // namespace deltaic
