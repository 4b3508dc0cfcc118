#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/text.h"
#include "storage/bucket.h"

namespace deltaic {
namespace {

FileInfo info_of(const JsonValue& status) {
  return {status["length"].integer().value_or(0), status["modificationTime"].integer().value_or(0)};
}

std::string exception_of(const HttpResponse& response) {
  return response.ok() ? "" : response.json()["RemoteException"]["exception"].text();
}

/// The port of an hdfs URL is the NameNode's RPC port, which is not the one wanted here.
std::string web_address(const Url& url, const StorageOptions& options) {
  const size_t colon = url.host.ends_with(']') ? std::string::npos : url.host.rfind(':');
  const bool has_port = url.scheme != "hdfs" && colon != std::string::npos;
  const bool has_tls = url.scheme == "swebhdfs";
  const std::string port = has_port ? url.host.substr(colon + 1)
                                    : options.get("webhdfs_port", has_tls ? "9871" : "9870");
  if (!parse_number<uint16_t>(port))
    fail(ErrorCode::InvalidArgument, "'{}' is not a port for WebHDFS", port);
  return fmt::format("{}://{}:{}/webhdfs/v1/", has_tls ? "https" : "http",
                     url.host.substr(0, colon), port);
}

std::pair<std::string, std::string> identity(const Url& url, const StorageOptions& options) {
  if (options.has("delegation_token")) return {"delegation", options.get("delegation_token")};
  if (!url.user.empty()) return {"user.name", url.user};
  const passwd* account = getpwuid(geteuid());
  return {"user.name", options.get("user", account != nullptr ? account->pw_name : "nobody")};
}

class WebHdfs final : public Bucket {
 public:
  WebHdfs(const Url& url, const StorageOptions& options)
      : Bucket(url.origin()),
        http_(options.http()),
        base_(web_address(url, options)),
        identity_(identity(url, options)) {}

  std::optional<Download> get(const std::string& key, std::optional<ByteRange> range) override {
    HttpRequest request{.follows_redirects = true};
    if (range)
      request.query = {{"offset", std::to_string(range->offset)},
                       {"length", std::to_string(range->size)}};
    const HttpResponse response = call("OPEN", key, request);
    if (response.status == 404) return std::nullopt;
    const int64_t offset = range ? range->offset : 0;
    const int64_t size = response.ok() ? response.body->size() : 0;
    if (response.ok() && (!range || (size > 0 && size < range->size)))
      return Download{response.body, offset, offset + size};
    // No answer tells the file's size, and one for a range past the end is a failure.
    const int64_t total = stat(key).value_or(FileInfo()).size;
    if (offset >= total) return Download{allocate(0), 0, total};
    return Download{require(response, "read", key).body, offset, total};
  }

  std::optional<FileInfo> stat(const std::string& key) override {
    const HttpResponse response = call("GETFILESTATUS", key, {});
    if (response.status == 404) return std::nullopt;
    const JsonValue status = require(response, "examine", key).json()["FileStatus"];
    return status["type"].text() == "FILE" ? std::optional(info_of(status)) : std::nullopt;
  }

  std::vector<FolderEntry> list(const std::string& folder, const std::string& from,
                                bool is_deep) override {
    std::vector<FolderEntry> entries;
    for (std::string after = from.substr(std::min(folder.size(), from.size()));;) {
      const HttpResponse response =
          call("LISTSTATUS_BATCH", folder, {.query = {{"startAfter", after}}});
      if (response.status == 404) return entries;
      const JsonValue page = require(response, "list", folder).json()["DirectoryListing"];
      if (!page)
        fail(ErrorCode::Storage, "Cannot list {}: the answer is not that of WebHDFS",
             locate(folder));
      for (const JsonValue& status : page["partialListing"]["FileStatuses"]["FileStatus"].items()) {
        after = status["pathSuffix"].text();
        if (status["type"].text() != "DIRECTORY") {
          entries.push_back({folder + after, false, info_of(status)});
        } else if (is_deep) {
          std::ranges::move(list(folder + after + '/', "", true), std::back_inserter(entries));
        } else {
          entries.push_back({folder + after + '/', true});
        }
      }
      if (page["remainingEntries"].integer().value_or(0) == 0) return entries;
    }
  }

  bool put(const std::string& key, std::span<const BufferPtr> parts, Put mode) override {
    if (mode == Put::Fresh) {
      create(key, parts);
      return true;
    }
    const std::string staged =
        fmt::format("{}.{}.tmp", key.substr(0, key.rfind('/') + 1), new_uuid());
    create(staged, parts);
    const HttpResponse response =
        call("RENAME", staged,
             {.method = "PUT",
              .query = {{"destination", '/' + key},
                        {"renameoptions", mode == Put::IfAbsent ? "NONE" : "OVERWRITE"}},
              .kind = kind_of(mode)});
    // Most likely an attempt whose answer was lost has moved the staged file. A commit must be
    // sure.
    if (response.status == 404 && mode == Put::IfAbsent)
      fail(ErrorCode::CommitUnknown, "The file staged for {} is gone", locate(key));
    if (response.ok() || response.status == 404) return true;
    discard(staged);
    return exception_of(response) != "FileAlreadyExistsException" &&
           require(response, "write", key).ok();
  }

  std::unique_ptr<Upload> start_upload(const std::string& key) override {
    return std::make_unique<Appends>(shared(this), key);
  }

  void remove(std::span<const std::string> keys) override {
    remove_each(keys,
                [&](const std::string& key) { return call("DELETE", key, {.method = "DELETE"}); });
    for (const std::string& key : keys) {
      if (key.ends_with('/')) discard(key);
    }
  }

 private:
  class Appends final : public Upload {
   public:
    Appends(std::shared_ptr<WebHdfs> hdfs, std::string key)
        : hdfs_(std::move(hdfs)), key_(std::move(key)) {}

    [[nodiscard]] bool is_ordered() const override { return true; }

    std::string put(const Part& part) override {
      if (part.number == 1) {
        hdfs_->create(key_, part.bytes);
        return "";
      }
      try {
        hdfs_->write("APPEND", key_,
                     {.method = "POST", .body = part.bytes, .kind = HttpRequest::Kind::Once});
      } catch (const Error& error) {
        // The size at the end tells whether it arrived.
        if (error.code() != ErrorCode::CommitUnknown) throw;
      }
      return "";
    }

    void complete(const std::vector<std::string>& /*receipts*/, int64_t size) override {
      if (hdfs_->stat(key_).value_or(FileInfo()).size != size)
        fail(ErrorCode::Storage, "Cannot write {}: a part of it was lost on the way",
             hdfs_->locate(key_));
    }

    void abort() override { hdfs_->discard(key_); }

   private:
    std::shared_ptr<WebHdfs> hdfs_;
    std::string key_;
  };

  HttpResponse call(const char* operation, const std::string& key, HttpRequest request) const {
    request.url = base_ + escape_path(key);
    request.query.insert(request.query.begin(), {{"op", operation}, identity_});
    request.should_retry = [](const HttpResponse& answer) {
      return exception_of(answer) == "RetriableException";
    };
    return send(request, http_);
  }

  /// The NameNode names a DataNode, which takes the bytes.
  void write(const char* operation, const std::string& key, HttpRequest request) const {
    const HttpResponse named =
        call(operation, key, {.method = request.method, .query = std::exchange(request.query, {})});
    request.url = named.header("location");
    if (!request.url.starts_with("http")) fail_with(named, "write " + locate(key));
    request.headers["content-type"] = "application/octet-stream";
    require(send(request, http_), "write", key);
  }

  void create(const std::string& key, std::span<const BufferPtr> parts) const {
    write(
        "CREATE", key,
        {.method = "PUT", .query = {{"overwrite", "true"}}, .body = {parts.begin(), parts.end()}});
  }

  void discard(const std::string& key) const {
    call("DELETE", key, {.method = "DELETE", .kind = HttpRequest::Kind::CleanUp});
  }

  HttpOptions http_;
  std::string base_;
  std::pair<std::string, std::string> identity_;
};

}  // namespace

std::shared_ptr<Bucket> open_hdfs(const Url& url, const StorageOptions& options) {
  return std::make_shared<WebHdfs>(url, options);
}

}  // namespace deltaic
