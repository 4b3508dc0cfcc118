#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/pending.h"
#include "base/process.h"
#include "base/text.h"
#include "net/crypto.h"
#include "net/xml.h"
#include "storage/aws_credentials.h"
#include "storage/bucket.h"

namespace deltaic {
namespace {

constexpr size_t kKeysPerDelete = 1000;

/// Hashing more than this would slow an upload, so it is left to TLS unless asked for.
constexpr int64_t kLargestSignedBody = 1 << 20;

/// What the process has found out about buckets, by their URLs.
struct Findings {
  std::mutex mutex;
  std::map<std::string, std::string> regions;
  std::map<std::string, Pending<void>> probes;
};

class S3 final : public Bucket {
 public:
  S3(const Url& url, const StorageOptions& options)
      : Bucket(url.origin()),
        options_(options),
        http_(options.http()),
        credentials_(aws_credentials(options)),
        bucket_(url.host),
        endpoint_(options.endpoint("endpoint_url_s3", options.endpoint("endpoint"))),
        region_(aws_region(options)) {
    if (bucket_.ends_with("--x-s3") || escape_component(bucket_) != bucket_)
      fail(ErrorCode::Unsupported, "'{}' is not the name of a general S3 bucket", bucket_);
  }

  std::optional<Download> get(const std::string& key, std::optional<ByteRange> range) override {
    const HttpResponse response = call(key, {.headers = keyed(range_header(range))});
    if (response.status == 404 && XmlAnswer(response).find("Code") == "NoSuchBucket")
      require(response, "read", "");
    return to_download(response, key);
  }

  std::optional<FileInfo> stat(const std::string& key) override {
    return to_info(call(key, {.method = "HEAD", .headers = keyed({})}), key);
  }

  std::vector<FolderEntry> list(const std::string& folder, const std::string& from,
                                bool is_deep) override {
    std::vector<FolderEntry> entries;
    for (std::string page;;) {
      Fields query = {{"list-type", "2"}, {"prefix", folder}};
      if (!is_deep) query.emplace_back("delimiter", "/");
      if (!page.empty()) {
        query.emplace_back("continuation-token", page);
      } else if (!from.empty()) {
        query.emplace_back("start-after", from);
      }
      const XmlAnswer answer(require(call("", {.query = query}), "list", folder));
      if (!answer.is("ListBucketResult"))
        fail(ErrorCode::Storage, "Cannot list {}: the answer is not that of S3", locate(folder));
      for (const pugi::xml_node item : answer.root().children("Contents")) {
        entries.push_back({item.child_value("Key"), false,
                           FileInfo{item.child("Size").text().as_llong(),
                                    parse_iso_millis(item.child_value("LastModified"))}});
      }
      for (const pugi::xml_node item : answer.root().children("CommonPrefixes"))
        entries.push_back({item.child_value("Prefix"), true});
      if (answer.find("IsTruncated") != "true") return entries;
      if (page = answer.find("NextContinuationToken"); page.empty())
        fail(ErrorCode::Storage, "Cannot list {}: the listing is cut short", locate(folder));
    }
  }

  [[nodiscard]] std::optional<SignedUrl> presign(const std::string& key,
                                                 int64_t seconds) const override {
    const Credential credential = credentials_.get();
    // With these options, a read needs headers that the URL's holder would not send.
    if (credential.id.empty() || options_.has("sse_customer_key_base64") ||
        options_.flag("request_payer"))
      return std::nullopt;
    const std::string used = region();
    return SignedUrl{
        presign_for_s3(base_url(used) + '/' + escape_path(key), credential, used, seconds),
        std::min(now_millis() + ((seconds - 1) * 1000), credential.expires_millis)};
  }

  void expect_write(const std::string& key) override { probe(key); }

  bool put(const std::string& key, std::span<const BufferPtr> parts, Put mode) override {
    if (mode == Put::IfAbsent) require_conditions(key);
    return put_object(key, parts, mode);
  }

  std::unique_ptr<Upload> start_upload(const std::string& key) override {
    const HttpRequest request{.method = "POST", .query = {{"uploads", ""}}, .headers = encrypted()};
    return std::make_unique<Multipart>(
        shared(this), key, XmlAnswer(require(call(key, request), "write", key)).find("UploadId"));
  }

  void remove(std::span<const std::string> keys) override {
    if (keys.size() == 1 || options_.flag("disable_bulk_delete")) {
      remove_each(keys, [&](const std::string& key) {
        return call(key, {.method = "DELETE", .kind = HttpRequest::Kind::CleanUp});
      });
      return;
    }
    ThreadPool::for_requests().for_each(
        (keys.size() + kKeysPerDelete - 1) / kKeysPerDelete, [&](size_t i) {
          const auto rest = keys.subspan(i * kKeysPerDelete);
          remove_batch(rest.first(std::min(rest.size(), kKeysPerDelete)));
        });
  }

 private:
  class Multipart final : public Upload {
   public:
    Multipart(std::shared_ptr<S3> s3, std::string key, std::string id)
        : s3_(std::move(s3)), key_(std::move(key)), id_("uploadId", std::move(id)) {}

    std::string put(const Part& part) override {
      const HttpRequest request{.method = "PUT",
                                .query = {id_, {"partNumber", std::to_string(part.number)}},
                                .headers = s3_->keyed({}),
                                .body = part.bytes};
      return s3_->require(s3_->call(key_, request), "write", key_).header("etag");
    }

    void complete(const std::vector<std::string>& receipts, int64_t size) override {
      std::string parts;
      for (size_t i = 0; i < receipts.size(); ++i) {
        parts += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", i + 1,
                             escape_xml(receipts[i]));
      }
      HttpRequest request{.method = "POST", .query = {id_}, .headers = s3_->keyed({})};
      request.set_body("<CompleteMultipartUpload>" + parts + "</CompleteMultipartUpload>",
                       "application/xml");
      const auto is_done = [](const HttpResponse& answer) {
        return XmlAnswer(answer).is("CompleteMultipartUploadResult");
      };
      request.should_retry = [&](const HttpResponse& answer) {
        return answer.ok() && !is_done(answer);
      };
      const HttpResponse response = s3_->call(key_, request);
      // If an answer was lost, the upload is unknown by now because it has succeeded.
      if (!is_done(response) && s3_->stat(key_).value_or(FileInfo()).size != size)
        fail_with(response, "write " + s3_->locate(key_));
    }

    void abort() override {
      s3_->call(key_, {.method = "DELETE", .query = {id_}, .kind = HttpRequest::Kind::CleanUp});
    }

   private:
    std::shared_ptr<S3> s3_;
    std::string key_;
    std::pair<std::string, std::string> id_;
  };

  [[nodiscard]] std::string base_url(const std::string& region) const {
    const bool is_aws = endpoint_.empty();
    std::string endpoint =
        is_aws ? fmt::format("https://s3.{}{}.amazonaws.com{}",
                             options_.flag("use_dualstack_endpoint") ? "dualstack." : "", region,
                             region.starts_with("cn-") ? ".cn" : "")
               : endpoint_;
    const std::string style = options_.get("addressing_style");
    const bool is_usual = is_aws && style != "path" && bucket_.find('.') == std::string::npos;
    if (!options_.flag("virtual_hosted_style_request", is_usual || style == "virtual"))
      return endpoint + '/' + bucket_;
    const Url url = parse_url(endpoint);
    if (!is_aws && url.host.starts_with(bucket_ + '.')) return endpoint;
    return fmt::format("{}://{}.{}{}", url.scheme, bucket_, url.host, url.path);
  }

  [[nodiscard]] std::string region() const {
    auto& findings = per_process<Findings>();
    const std::scoped_lock lock(findings.mutex);
    const auto found = findings.regions.find(endpoint_ + '/' + bucket_);
    return found == findings.regions.end() ? region_ : found->second;
  }

  HttpResponse call(const std::string& key, HttpRequest request) const {
    if (options_.flag("request_payer")) request.headers["x-amz-request-payer"] = "requester";
    if (options_.flag("unsigned_payload", request.body_size() > kLargestSignedBody))
      request.headers["x-amz-content-sha256"] = "UNSIGNED-PAYLOAD";
    if (options_.has("checksum_algorithm") && !request.body.empty())
      request.headers["content-md5"] = to_base64(md5(request.body));
    std::string used;
    request.url = locate(key);
    request.should_retry = [&, other = request.should_retry](const HttpResponse& response) {
      if (other && other(response)) return true;
      if (response.ok()) return false;
      // A bucket in another region says which.
      if (const std::string actual = response.header("x-amz-bucket-region");
          (response.status == 301 || response.status == 400) && !actual.empty() && actual != used &&
          escape_component(actual) == actual) {
        auto& findings = per_process<Findings>();
        const std::scoped_lock lock(findings.mutex);
        findings.regions[endpoint_ + '/' + bucket_] = actual;
        return true;
      }
      const std::string code = XmlAnswer(response).find("Code");
      return code == "ConditionalRequestConflict" || code == "RequestTimeout";
    };
    return credentials_.send(request, http_,
                             [&](HttpRequest& attempt, const Credential& credential) {
                               used = region();
                               attempt.url = base_url(used) + '/' + escape_path(key);
                               sign_for_aws(attempt, credential, used, "s3");
                             });
  }

  /// Adds the customer's own encryption key, which reads need too.
  [[nodiscard]] Headers keyed(Headers headers) const {
    if (!options_.has("sse_customer_key_base64")) return headers;
    const std::string key = options_.get("sse_customer_key_base64");
    const std::string prefix = "x-amz-server-side-encryption-customer-";
    headers[prefix + "algorithm"] = "AES256";
    headers[prefix + "key"] = key;
    headers[prefix + "key-md5"] =
        to_base64(md5(std::array{arrow::Buffer::FromString(from_base64(key).value_or(""))}));
    return headers;
  }

  [[nodiscard]] Headers encrypted() const {
    if (options_.has("sse_customer_key_base64")) return keyed({});
    Headers headers;
    const std::string prefix = "x-amz-server-side-encryption";
    if (options_.has("sse_kms_key_id")) {
      headers[prefix] = "aws:kms";
      headers[prefix + "-aws-kms-key-id"] = options_.get("sse_kms_key_id");
    }
    if (options_.has("server_side_encryption"))
      headers[prefix] = options_.get("server_side_encryption");
    if (options_.flag("sse_bucket_key_enabled")) headers[prefix + "-bucket-key-enabled"] = "true";
    return headers;
  }

  bool put_object(const std::string& key, std::span<const BufferPtr> parts, Put mode) {
    HttpRequest request{.method = "PUT",
                        .headers = encrypted(),
                        .body = {parts.begin(), parts.end()},
                        .kind = kind_of(mode)};
    if (mode == Put::IfAbsent) request.headers["if-none-match"] = "*";
    const HttpResponse response = call(key, request);
    return response.status != 412 && require(response, "write", key).ok();
  }

  /// Starts to test, once, that a look-alike honours the condition: of two racing puts of a new
  /// key beside `key`, at most one may succeed. lakeFS commits in another way.
  Pending<void> probe(const std::string& key) {
    if (endpoint_.empty() || locate("").starts_with("lakefs:")) return {};
    auto& findings = per_process<Findings>();
    const std::scoped_lock lock(findings.mutex);
    Pending<void>& known = findings.probes[endpoint_ + '/' + bucket_];
    if (!known) {
      const std::string folder = key.substr(0, key.rfind('/') + 1);
      known = Pending<void>(
          [self = shared(this), folder] { self->race(folder + '.' + new_uuid() + ".tmp"); });
    }
    return known;
  }

  void race(const std::string& key) {
    std::atomic<int> winners = 0;
    ThreadPool::for_requests().for_each(2, [&](size_t) {
      try {
        winners += put_object(key, {}, Put::IfAbsent) ? 1 : 0;
      } catch (const Error& error) {
        // Whatever became of this key, no commit is in doubt.
        if (error.code() != ErrorCode::CommitUnknown) throw;
        if (!stat(key)) throw Error(ErrorCode::Storage, error.what());
        winners += put_object(key, {}, Put::IfAbsent) ? 2 : 0;
      }
    });
    call(key, {.method = "DELETE", .kind = HttpRequest::Kind::CleanUp});
    if (winners < 2) return;
    fail(ErrorCode::Unsupported,
         "{} ignores If-None-Match, so two writers could overwrite each other's commits. Deltaic "
         "does not write there",
         endpoint_);
  }

  void require_conditions(const std::string& key, bool may_retry = true) try {
    if (const Pending<void> result = probe(key)) result.get();
  } catch (const Error& error) {
    auto& findings = per_process<Findings>();
    std::unique_lock lock(findings.mutex);
    findings.probes.erase(endpoint_ + '/' + bucket_);
    lock.unlock();
    // The test may have been started long ago, or with other credentials.
    if (may_retry && error.code() != ErrorCode::Unsupported) return require_conditions(key, false);
    throw Error(error.code() == ErrorCode::CommitUnknown ? ErrorCode::Storage : error.code(),
                error.what());
  }

  void remove_batch(std::span<const std::string> keys) const {
    std::string objects;
    for (const std::string& key : keys) {
      if (!key.ends_with('/')) objects += "<Object><Key>" + escape_xml(key) + "</Key></Object>";
    }
    if (objects.empty()) return;
    HttpRequest request{.method = "POST", .query = {{"delete", ""}}};
    request.set_body("<Delete><Quiet>true</Quiet>" + objects + "</Delete>", "application/xml");
    request.headers["content-md5"] = to_base64(md5(request.body));
    const HttpResponse response = require(call("", request), "remove", keys[0]);
    if (const XmlAnswer answer(response); answer.root().child("Error"))
      fail_with(response, "remove " + locate(answer.root().child("Error").child_value("Key")));
  }

  StorageOptions options_;
  HttpOptions http_;
  Credentials credentials_;
  std::string bucket_;
  std::string endpoint_;  ///< Empty for AWS itself.
  std::string region_;
};

}  // namespace

std::shared_ptr<Bucket> open_s3(const Url& url, const StorageOptions& options) {
  return std::make_shared<S3>(url, options);
}

}  // namespace deltaic
