#include <fmt/format.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"
#include "net/crypto.h"
#include "net/exchange.h"
#include "net/xml.h"
#include "storage/azure_credentials.h"
#include "storage/bucket.h"

namespace deltaic {
namespace {

/// A container, through the Blob API, which also serves accounts with a hierarchical namespace.
class Container final : public Bucket {
 public:
  Container(const Url& url, const StorageOptions& options)
      : Bucket(url.user.empty() ? url.origin()
                                : fmt::format("{}://{}@{}", url.scheme, url.user, url.host)),
        account_(url, options),
        http_(options.http()),
        name_(url.user.empty() ? url.host : url.user),
        base_(account_.endpoint + '/' + escape_component(name_)) {}

  std::optional<Download> get(const std::string& key, std::optional<ByteRange> range) override {
    const HttpResponse response = call(key, {.headers = range_header(range)});
    if (response.header("x-ms-error-code") == "ContainerNotFound") require(response, "read", "");
    return to_download(response, key);
  }

  std::optional<FileInfo> stat(const std::string& key) override {
    const HttpResponse response = call(key, {.method = "HEAD"});
    if (response.header("x-ms-meta-hdi_isfolder") == "true") return std::nullopt;
    return to_info(response, key);
  }

  [[nodiscard]] std::optional<SignedUrl> presign(const std::string& key,
                                                 int64_t seconds) const override {
    const std::string secret = account_.credentials.get().secret;
    if (secret.empty()) return std::nullopt;
    const int64_t until = ((now_millis() / 1000) + seconds) * 1000;
    return SignedUrl{fmt::format("{}/{}?{}", base_, escape_path(key),
                                 format_query(account_.read_signature(name_, key, until, secret))),
                     until};
  }

  std::vector<FolderEntry> list(const std::string& folder, const std::string& from,
                                bool is_deep) override {
    std::vector<FolderEntry> entries;
    for (std::string page;;) {
      Fields query = {{"restype", "container"}, {"comp", "list"}, {"include", "metadata"}};
      if (!folder.empty()) query.emplace_back("prefix", folder);
      if (!is_deep) query.emplace_back("delimiter", "/");
      if (!page.empty()) {
        query.emplace_back("marker", page);
      } else if (!from.empty()) {
        query.emplace_back("startFrom", from);
      }
      const XmlAnswer answer(require(call("", {.query = query}), "list", folder));
      if (!answer.is("EnumerationResults"))
        fail(ErrorCode::Storage, "Cannot list {}: the answer is not that of Azure", locate(folder));
      for (const pugi::xml_node item : answer.root().child("Blobs")) {
        const pugi::xml_node properties = item.child("Properties");
        if (std::string_view(item.name()) == "BlobPrefix") {
          entries.push_back({item.child_value("Name"), true});
        } else if (!item.child("Metadata").child("hdi_isfolder").text().as_bool()) {
          entries.push_back({item.child_value("Name"), false,
                             FileInfo{properties.child("Content-Length").text().as_llong(),
                                      parse_http_date(properties.child_value("Last-Modified"))}});
        }
      }
      if (page = answer.root().child_value("NextMarker"); page.empty()) return entries;
    }
  }

  bool put(const std::string& key, std::span<const BufferPtr> parts, Put mode) override {
    HttpRequest request{.method = "PUT",
                        .headers = {{"x-ms-blob-type", "BlockBlob"}},
                        .body = {parts.begin(), parts.end()},
                        .kind = kind_of(mode)};
    if (mode == Put::IfAbsent) request.headers["if-none-match"] = "*";
    const HttpResponse response = call(key, request);
    const bool is_taken =
        response.status == 412 || response.header("x-ms-error-code") == "BlobAlreadyExists";
    return !(mode == Put::IfAbsent && is_taken) && require(response, "write", key).ok();
  }

  std::unique_ptr<Upload> start_upload(const std::string& key) override {
    return std::make_unique<Blocks>(shared(this), key);
  }

  void remove(std::span<const std::string> keys) override {
    remove_each(keys, [&](const std::string& key) { return call(key, {.method = "DELETE"}); });
  }

 private:
  class Blocks final : public Upload {
   public:
    Blocks(std::shared_ptr<Container> container, std::string key)
        : container_(std::move(container)), key_(std::move(key)) {}

    std::string put(const Part& part) override {
      std::string id = to_base64(fmt::format("{:06}", part.number));
      write({.method = "PUT", .query = {{"comp", "block"}, {"blockid", id}}, .body = part.bytes});
      return id;
    }

    void complete(const std::vector<std::string>& receipts, int64_t /*size*/) override {
      std::string blocks;
      for (const std::string& id : receipts) blocks += "<Latest>" + id + "</Latest>";
      HttpRequest request{.method = "PUT", .query = {{"comp", "blocklist"}}};
      request.set_body("<BlockList>" + blocks + "</BlockList>", "application/xml");
      write(request);
    }

    /// Azure drops the blocks of a blob that is deleted, and any others after a week.
    void abort() override {
      container_->call(key_, {.method = "DELETE", .kind = HttpRequest::Kind::CleanUp});
    }

   private:
    void write(const HttpRequest& request) {
      container_->require(container_->call(key_, request), "write", key_);
    }

    std::shared_ptr<Container> container_;
    std::string key_;
  };

  HttpResponse call(const std::string& key, HttpRequest request) const {
    request.url = key.empty() ? base_ : base_ + '/' + escape_path(key);
    return account_.credentials.send(std::move(request), http_,
                                     [&](HttpRequest& attempt, const Credential& credential) {
                                       account_.sign(attempt, credential);
                                     });
  }

  AzureAccount account_;
  HttpOptions http_;
  std::string name_;
  std::string base_;
};

}  // namespace

std::shared_ptr<Bucket> open_azure(const Url& url, const StorageOptions& options) {
  return std::make_shared<Container>(url, options);
}

}  // namespace deltaic
