#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace deltaic {

/// These follow the flags of kafka-delta-ingest. See docs/kafka.md.
struct IngestOptions {
  std::string topic;
  std::string table;
  std::string brokers = "localhost:9092";
  std::string consumer_group = "kafka_delta_ingest";
  std::string app_id = "kafka_delta_ingest";
  std::map<std::string, std::string> kafka_settings;
  std::map<int32_t, int64_t> seek_offsets;
  bool starts_at_latest = false;
  bool ends_at_latest = false;

  double allowed_latency = 300;  ///< In seconds.
  int64_t max_messages_per_batch = 5000;
  int64_t min_bytes_per_file = 128 << 20;

  /// At most one of these three is set. Each is a registry's URL, a path or empty.
  std::optional<std::string> json;
  std::optional<std::string> avro;
  std::optional<std::string> single_object_avro;
  bool decompresses_gzip = false;
  bool truncates_timestamps = false;
  std::vector<std::string> transforms;

  std::string dead_letter_table;
  std::vector<std::string> dead_letter_transforms;
  bool skips_bad_messages = false;

  std::string statsd_endpoint;
  std::function<void(const std::string&)> report = [](const std::string&) {};

  /// Asked often. Once it is true, what has been read is committed and ingestion ends.
  std::function<bool()> should_stop = [] { return false; };
};

}  // namespace deltaic
