#pragma once

#include <arrow/io/interfaces.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/pending.h"
#include "storage/bucket.h"

namespace deltaic {

/// An object that is read by ranges. A reader that says what it will need gets it in few requests,
/// all under way at once.
class RemoteFile final : public arrow::io::RandomAccessFile {
 public:
  /// Null if there is no such object. Fetches its end, where Parquet starts, if `size` tells where
  /// that is, and otherwise its start.
  static std::shared_ptr<RemoteFile> open(std::shared_ptr<Bucket> bucket, std::string key,
                                          std::optional<int64_t> size);

  /// Each range is expected to be read from its start to its end. Of a long one, only a window is
  /// held at a time.
  void prefetch(std::vector<ByteRange> ranges);

  /// Frees what was fetched of the bytes before `offset`.
  void release_before(int64_t offset);

  arrow::Result<int64_t> GetSize() override { return size_; }
  arrow::Result<int64_t> ReadAt(int64_t position, int64_t count, void* out) override;
  arrow::Result<BufferPtr> ReadAt(int64_t position, int64_t count) override;
  using RandomAccessFile::ReadAt;

  // It has no position of its own.
  arrow::Result<int64_t> Read(int64_t /*count*/, void* /*out*/) override { return Seek(0); }
  arrow::Result<BufferPtr> Read(int64_t /*count*/) override { return Seek(0); }
  arrow::Result<int64_t> Tell() const override { return 0; }
  arrow::Status Seek(int64_t /*position*/) override {
    return arrow::Status::NotImplemented("Use ReadAt");
  }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

 private:
  struct Piece {
    int64_t end;
    bool continues;  ///< It is part of the same long range as the piece before it.
    Pending<BufferPtr> bytes;
  };
  using Pieces = std::map<int64_t, Piece>;

  RemoteFile(std::shared_ptr<Bucket> bucket, std::string key, Download first);

  void plan(int64_t offset, int64_t end);
  void start(Pieces::iterator piece);
  Pieces::iterator first_ending_after(int64_t offset);

  /// Some of the wanted bytes, from their start on.
  BufferPtr bytes_at(int64_t offset, int64_t end, bool starts_read);

  std::shared_ptr<Bucket> bucket_;
  std::string key_;
  int64_t size_;
  Download first_;
  std::mutex mutex_;
  Pieces pieces_;  ///< By offset. They do not overlap.
};

}  // namespace deltaic
