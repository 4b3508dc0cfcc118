#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "storage/options.h"
#include "storage/signed_url.h"
#include "storage/store.h"

namespace deltaic {

struct ByteRange {
  int64_t offset = 0;
  int64_t size = 0;

  [[nodiscard]] int64_t end() const { return offset + size; }
};

struct Download {
  BufferPtr bytes;
  int64_t offset = 0;  ///< A server may send the whole object in place of a range.
  int64_t total_size = 0;
};

/// An object that is sent in parts, and appears when it is complete.
class Upload {
 public:
  struct Part {
    int number;  ///< From 1.
    int64_t offset;
    std::vector<BufferPtr> bytes;
    bool is_last;
  };

  virtual ~Upload() = default;

  /// Whether a part must wait for the one before it.
  [[nodiscard]] virtual bool is_ordered() const { return false; }

  /// Returns a receipt for `complete`.
  virtual std::string put(const Part& part) = 0;
  virtual void complete(const std::vector<std::string>& receipts, int64_t size) = 0;
  virtual void abort() = 0;
};

/// What one vendor's service does with objects. Keys have no leading slash. Any thread may call.
class Bucket : public std::enable_shared_from_this<Bucket> {
 public:
  enum class Put : uint8_t {
    Fresh,     ///< Nobody else uses the key, or reads it before a commit names it.
    Replace,   ///< Atomically.
    Hint,      ///< As `Replace`, but it may be left undone.
    IfAbsent,  ///< With the contract of `Store::put_if_absent`.
  };

  /// `name` is how its URLs start, such as s3://bucket.
  explicit Bucket(std::string name) : name_(std::move(name)) {}
  virtual ~Bucket() = default;

  [[nodiscard]] std::string locate(std::string_view key) const {
    return key.empty() ? name_ : (name_ + '/').append(key);
  }

  /// Nothing if there is no such object. A range may pass its end.
  virtual std::optional<Download> get(const std::string& key, std::optional<ByteRange> range) = 0;
  virtual std::optional<FileInfo> stat(const std::string& key) = 0;

  /// Nothing if the service or the credentials cannot make such a URL.
  [[nodiscard]] virtual std::optional<SignedUrl> presign(const std::string& /*key*/,
                                                         int64_t /*seconds*/) const {
    return std::nullopt;
  }

  [[nodiscard]] virtual bool can_list() const { return true; }

  /// The entries below `folder`, which is empty or ends in a slash, with their whole keys as names.
  /// Keys before `from` may be left out. A deep listing has the files of all levels, and no
  /// folders.
  virtual std::vector<FolderEntry> list(const std::string& folder, const std::string& from,
                                        bool is_deep) = 0;

  /// Called when a write is coming, so that the bucket can refuse it or prepare for it.
  virtual void expect_write(const std::string& /*key*/) {}

  /// Returns false only if `IfAbsent` found the key taken.
  virtual bool put(const std::string& key, std::span<const BufferPtr> parts, Put mode) = 0;
  virtual std::unique_ptr<Upload> start_upload(const std::string& key) = 0;

  /// A key that ends in a slash is a folder, which goes only if it is empty.
  virtual void remove(std::span<const std::string> keys) = 0;

 protected:
  template <class Self>
  std::shared_ptr<Self> shared(Self* self) {
    return {shared_from_this(), self};
  }

  /// These read the standard answers to GET and HEAD.
  [[nodiscard]] std::optional<Download> to_download(const HttpResponse& response,
                                                    const std::string& key) const;
  [[nodiscard]] std::optional<FileInfo> to_info(const HttpResponse& response,
                                                const std::string& key) const;

  /// Returns the answer, or throws "Cannot <verb> <key>".
  HttpResponse require(HttpResponse response, std::string_view verb, std::string_view key) const;

  /// Removes objects with one request each, in parallel.
  void remove_each(std::span<const std::string> keys,
                   const std::function<HttpResponse(const std::string&)>& request) const;

 private:
  std::string name_;
};

/// One that has neither listings nor writes.
class ReadOnlyBucket : public Bucket {
 public:
  /// `kind` completes "tables ...", as in "over HTTP".
  ReadOnlyBucket(std::string name, std::string_view kind) : Bucket(std::move(name)), kind_(kind) {}

  [[nodiscard]] bool can_list() const override { return false; }
  std::vector<FolderEntry> list(const std::string& folder, const std::string& from,
                                bool is_deep) override;

  void expect_write(const std::string& /*key*/) override { refuse(); }
  bool put(const std::string& /*key*/, std::span<const BufferPtr> /*parts*/,
           Put /*mode*/) override {
    refuse();
  }
  std::unique_ptr<Upload> start_upload(const std::string& /*key*/) override { refuse(); }
  void remove(std::span<const std::string> /*keys*/) override { refuse(); }

  [[noreturn]] void refuse() const;

 private:
  std::string kind_;
};

Headers range_header(std::optional<ByteRange> range);

/// The kind of request for a put.
HttpRequest::Kind kind_of(Bucket::Put mode);

/// Reads a time such as 2024-01-31T12:00:00Z, or gives 0.
int64_t parse_iso_millis(std::string_view text);

std::shared_ptr<Bucket> open_s3(const Url& url, const StorageOptions& options);
std::shared_ptr<Bucket> open_azure(const Url& url, const StorageOptions& options);
std::shared_ptr<Bucket> open_gcs(const Url& url, const StorageOptions& options);
std::shared_ptr<Bucket> open_hdfs(const Url& url, const StorageOptions& options);
std::shared_ptr<Bucket> open_lakefs(const Url& url, const StorageOptions& options);
std::shared_ptr<Bucket> open_web(const Url& url, const StorageOptions& options);

}  // namespace deltaic
