#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "connect/ingest_options.h"

namespace deltaic {

struct KafkaMessage {
  int32_t partition = 0;
  int64_t offset = 0;
  int64_t timestamp_millis = -1;
  int timestamp_type = 0;  ///< 0 if there is none, 1 for its creation and 2 for its arrival.
  std::string_view payload;
};

/// A member of a consumer group, on librdkafka. It stores no offsets with the broker.
class KafkaConsumer {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;

    /// The payload lasts for the call.
    virtual void on_message(const KafkaMessage& message) = 0;
    virtual void on_end(int32_t partition) = 0;

    /// Gives the offset at which to start each.
    virtual std::vector<int64_t> on_assigned(const std::vector<int32_t>& partitions) = 0;
    virtual void on_revoked(const std::vector<int32_t>& partitions) = 0;
  };

  /// Throws unless the brokers answer and have the topic.
  explicit KafkaConsumer(const IngestOptions& options);
  ~KafkaConsumer();
  KafkaConsumer(const KafkaConsumer&) = delete;
  KafkaConsumer& operator=(const KafkaConsumer&) = delete;

  /// Passes on one event. Returns false if none came for a moment.
  bool poll(Listener& listener);

  void seek(int32_t partition, int64_t offset);

  /// The first offset that the broker has, and the next that it will give.
  std::pair<int64_t, int64_t> ask_range(int32_t partition);

  /// The latter as last heard, without asking.
  int64_t known_end(int32_t partition);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace deltaic
