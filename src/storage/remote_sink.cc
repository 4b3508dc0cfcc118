#include "storage/remote_sink.h"

#include <cstdint>
#include <deque>
#include <span>
#include <utility>
#include <vector>

#include "base/calendar.h"
#include "base/pending.h"

namespace deltaic {
namespace {

constexpr int64_t kPartBytes = 8 << 20;
constexpr size_t kPartsUnderWay = 4;

/// Parts double after this many, so that no file needs more than the 10,000 that S3 allows.
constexpr int kPartsOfOneSize = 1000;

class RemoteSink final : public FileSink {
 public:
  RemoteSink(std::shared_ptr<Bucket> bucket, std::string key)
      : bucket_(std::move(bucket)), key_(std::move(key)) {}

  ~RemoteSink() override {
    if (!upload_) return;
    for (const Pending<std::string>& part : under_way_) part.wait();
    try {
      upload_.get()->abort();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The failure that led here is the one to report.
    }
  }

  RemoteSink(const RemoteSink&) = delete;
  RemoteSink& operator=(const RemoteSink&) = delete;

  void append(std::span<const BufferPtr> parts) override {
    for (BufferPtr rest : parts) {
      // A full part waits for one more byte, so that the last is never empty.
      while (size_ - sent_ + rest->size() > part_bytes()) {
        const int64_t room = part_bytes() - (size_ - sent_);
        hold(arrow::SliceBuffer(rest, 0, room));
        rest = arrow::SliceBuffer(rest, room);
        send(false);
      }
      hold(rest);
    }
  }

  FileInfo finish() override {
    if (upload_) {
      send(true);
      while (!under_way_.empty()) collect();
      upload_.get()->complete(receipts_, size_);
      upload_ = {};
    } else {
      bucket_->put(key_, std::exchange(held_, {}), Bucket::Put::Fresh);
    }
    return {size_, now_millis()};
  }

 private:
  [[nodiscard]] int64_t part_bytes() const { return kPartBytes << (part_count_ / kPartsOfOneSize); }

  void hold(BufferPtr bytes) {
    size_ += bytes->size();
    held_.push_back(std::move(bytes));
  }

  void send(bool is_last) {
    if (!upload_)
      upload_ = Pending<std::unique_ptr<Upload>>(
          [bucket = bucket_, key = key_] { return bucket->start_upload(key); });
    if (under_way_.size() == kPartsUnderWay) collect();
    // The bytes and the link to the part before are let go as soon as they have served.
    under_way_.emplace_back(
        [upload = upload_, before = under_way_.empty() ? Pending<std::string>() : under_way_.back(),
         part = Upload::Part{++part_count_, std::exchange(sent_, size_), std::exchange(held_, {}),
                             is_last}]() mutable {
          if (const auto earlier = std::exchange(before, {}); earlier && upload.get()->is_ordered())
            earlier.get();
          return upload.get()->put(std::exchange(part, {}));
        });
  }

  void collect() {
    receipts_.push_back(under_way_.front().get());
    under_way_.pop_front();
  }

  std::shared_ptr<Bucket> bucket_;
  std::string key_;
  std::vector<BufferPtr> held_;
  int64_t size_ = 0;
  int64_t sent_ = 0;
  int part_count_ = 0;
  Pending<std::unique_ptr<Upload>> upload_;
  std::deque<Pending<std::string>> under_way_;
  std::vector<std::string> receipts_;
};

}  // namespace

std::unique_ptr<FileSink> make_remote_sink(std::shared_ptr<Bucket> bucket, std::string key) {
  return std::make_unique<RemoteSink>(std::move(bucket), std::move(key));
}

}  // namespace deltaic
