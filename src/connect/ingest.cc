#include "connect/ingest.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/table_access.h"
#include "base/calendar.h"
#include "base/fail.h"
#include "base/json.h"
#include "base/text.h"
#include "connect/message_format.h"
#include "connect/offset_writer.h"
#include "connect/statsd.h"
#include "connect/transforms.h"
#include "net/crypto.h"
#include "ops/write.h"

namespace deltaic {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kReportInterval(10);
constexpr size_t kMostBatchBytes = 16 << 20;
constexpr int kEventsBetweenChecks = 256;

bool is_messages_fault(const Error& error) {
  return error.code() == ErrorCode::InvalidInput || error.code() == ErrorCode::ConstraintViolated ||
         error.code() == ErrorCode::SchemaMismatch || error.code() == ErrorCode::QueryFailed;
}

Table open_dead_letters(const Connection& connection, const std::string& name) {
  const DataType text{TypeId::String};
  if (!connection.has_table(name)) {
    connection.write(name,
                     no_rows({{"base64_bytes", text},
                              {"json_string", text},
                              {"error", text},
                              {"timestamp", {TypeId::Timestamp}}}),
                     {.mode = SaveMode::Ignore});
  }
  return connection.table(name);
}

class Ingestion final : public KafkaConsumer::Listener {
 public:
  Ingestion(const Connection& connection, const IngestOptions& options)
      : options_(options),
        format_(options),
        transforms_(options.transforms, options.topic),
        dead_transforms_(options.dead_letter_transforms, options.topic),
        statsd_(options.statsd_endpoint),
        table_(connection.table(options.table)) {
    if (!options.dead_letter_table.empty())
      dead_table_ = open_dead_letters(connection, options.dead_letter_table);
    reopen();
    store_seek_offsets();
    consumer_.emplace(options);
  }

  void run() {
    while (!options_.should_stop() && !is_done()) {
      for (int i = 0; i < kEventsBetweenChecks && consumer_->poll(*this) && !is_done(); ++i) {
        if (Clock::now() > flush_due_) break;
      }
      if (Clock::now() > flush_due_) flush();
      if (Clock::now() > last_report_ + kReportInterval) report("");
    }
    flush();
  }

  void on_message(const KafkaMessage& message) override {
    const auto found = partitions_.find(message.partition);
    if (found == partitions_.end() || message.offset < found->second.next) return;
    if (message.offset >= found->second.end) return on_end(message.partition);
    found->second.next = message.offset + 1;
    if (flush_due_ == Clock::time_point::max())
      flush_due_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                      std::chrono::duration<double>(options_.allowed_latency));
    batch_.push_back({message, payloads_.size(), message.payload.size()});
    payloads_ += message.payload;
    if (std::ssize(batch_) < options_.max_messages_per_batch && payloads_.size() < kMostBatchBytes)
      return;
    convert_batch();
    if (rows_->bytes() >= options_.min_bytes_per_file) flush();
  }

  void on_end(int32_t partition) override {
    // The last offsets may belong to the markers of transactions, which never come as messages.
    if (options_.ends_at_latest && partitions_.contains(partition))
      partitions_[partition].is_drained = true;
  }

  std::vector<int64_t> on_assigned(const std::vector<int32_t>& partitions) override {
    flush();
    reopen();
    std::vector<int64_t> offsets;
    for (const int32_t partition : partitions) {
      const auto [first, end] = consumer_->ask_range(partition);
      const int64_t start = resumption(partition, options_.starts_at_latest ? end : first);
      if (start < first || start > end) {
        fail(ErrorCode::VersionNotFound,
             "The table goes on at offset {} of partition {}, but the broker has only {} to {}. To "
             "accept the gap, choose another --app_id",
             start, partition, first, end);
      }
      const int64_t last_end = options_.ends_at_latest
                                   ? ends_.try_emplace(partition, end).first->second
                                   : std::numeric_limits<int64_t>::max();
      partitions_[partition] = {start, start, last_end};
      offsets.push_back(start);
    }
    is_assigned_ = true;
    return offsets;
  }

  void on_revoked(const std::vector<int32_t>& partitions) override {
    for (const int32_t partition : partitions) partitions_.erase(partition);
    is_assigned_ = false;
    flush();
  }

 private:
  struct Partition {
    int64_t start;  ///< Where to go back to if the table has no offset.
    int64_t next;
    int64_t end;
    bool is_drained = false;
  };

  struct Held {
    KafkaMessage message;
    size_t start;
    size_t size;
  };

  bool is_done() {
    const auto all_ended = [&] {
      return std::ranges::all_of(partitions_, [](const auto& entry) {
        return entry.second.is_drained || entry.second.next >= entry.second.end;
      });
    };
    if (!options_.ends_at_latest || !is_assigned_ || !all_ended()) return false;
    // A lost race sends the consumer back.
    flush();
    return all_ended();
  }

  [[nodiscard]] int64_t resumption(int32_t partition, int64_t otherwise) const {
    return rows_->stored().contains(partition) ? rows_->stored().at(partition) + 1 : otherwise;
  }

  void reopen() {
    table_ = table_.at_version();
    rows_.emplace(TableAccess::snapshot(table_), options_.app_id, options_.topic,
                  options_.truncates_timestamps);
    dead_rows_.reset();
    offsets_.clear();
    dead_offsets_.clear();
  }

  void store_seek_offsets() {
    for (Offsets missing; !options_.seek_offsets.empty(); missing.clear()) {
      for (const auto& [partition, offset] : options_.seek_offsets) {
        if (!rows_->stored().contains(partition)) missing[partition] = offset;
        if (resumption(partition, offset + 1) > offset) continue;
        fail(ErrorCode::InvalidArgument,
             "Seeking to {} would skip messages, as the table has partition {} up to {}. Choose "
             "another --app_id",
             offset, partition, rows_->stored().at(partition));
      }
      if (missing.empty()) return;
      rows_->commit(missing);
      reopen();
    }
  }

  void convert_batch() {
    const std::string payloads = std::exchange(payloads_, {});
    std::vector<KafkaMessage> messages;
    for (const Held& held : std::exchange(batch_, {}))
      messages.emplace_back(held.message).payload =
          std::string_view(payloads).substr(held.start, held.size);
    convert(messages);
    statsd_.send("messages.deserialization.completed", std::ssize(messages), 'c');
    count_ += std::ssize(messages);
  }

  /// Halves a run that fails until it has the bad messages alone.
  void convert(std::span<const KafkaMessage> messages) {
    std::vector<const KafkaMessage*> filled;
    // One without a value only says that a key was deleted.
    for (const KafkaMessage& message : messages) {
      if (!message.payload.empty()) filled.push_back(&message);
    }
    std::string decoded;
    std::string transformed;
    try {
      rows_->add(filled.size(), [&](size_t i) -> std::string_view {
        const std::string_view json = format_.to_json(filled[i]->payload, rows_->row(), decoded);
        if (transforms_.empty()) return json;
        return transformed = transforms_.apply(json, *filled[i]);
      });
    } catch (const Error& error) {
      if (!is_messages_fault(error) || filled.empty()) throw;
      if (messages.size() > 1) {
        convert(messages.first(messages.size() / 2));
        return convert(messages.subspan(messages.size() / 2));
      }
      set_aside(messages[0], error.what());
    }
    for (const KafkaMessage& message : messages) offsets_[message.partition] = message.offset;
  }

  void set_aside(const KafkaMessage& message, std::string_view reason) {
    const std::string problem =
        fmt::format("Partition {}, offset {}: {}", message.partition, message.offset, reason);
    statsd_.send("messages.deserialization.failed", 1, 'c');
    if (!dead_table_ && options_.skips_bad_messages) return options_.report("Skipped. " + problem);
    if (!dead_table_) {
      if (!offsets_.empty()) rows_->commit(offsets_);
      fail(ErrorCode::InvalidInput,
           "{}. To go on, give --dlq_table_location or --skip_bad_messages", problem);
    }
    if (!dead_rows_)
      dead_rows_.emplace(TableAccess::snapshot(dead_table_->at_version()), options_.app_id,
                         options_.topic, true);
    // Their table has offsets of its own, so a crash between the two commits repeats no letter.
    if (const Offsets& stored = dead_rows_->stored();
        stored.contains(message.partition) && stored.at(message.partition) >= message.offset)
      return;
    const bool is_json = is_valid_json(message.payload);
    std::string letter = to_json_object(
        {{is_json ? "json_string" : "base64_bytes",
          to_json_string(is_json ? std::string(message.payload) : to_base64(message.payload))},
         {"error",
          to_json_string(is_valid_utf8(problem)
                             ? problem
                             : percent_encode(problem, [](unsigned char c) { return c > '~'; }))},
         {"timestamp", std::to_string(now_millis() * kMicrosPerMilli)}});
    letter = dead_transforms_.apply(letter, message);
    dead_rows_->add(1, [&](size_t) -> std::string_view { return letter; });
    dead_offsets_[message.partition] = message.offset;
  }

  void flush() {
    if (!batch_.empty()) convert_batch();
    flush_due_ = Clock::time_point::max();
    if (offsets_.empty()) return;
    const bool has_letters = dead_offsets_.empty() || dead_rows_->commit(dead_offsets_);
    const auto version = has_letters ? rows_->commit(offsets_) : std::nullopt;
    statsd_.send(version ? "delta.write.completed" : "delta.write.failed", 1, 'c');
    reopen();
    for (auto& [number, partition] : partitions_) {
      // After a lost race this goes back, and after another worker's commit forward.
      const int64_t next = resumption(number, partition.start);
      if (next == partition.next) continue;
      consumer_->seek(number, next);
      partition = {partition.start, next, partition.end};
    }
    report(version ? fmt::format("Committed version {}. ", *version)
                   : "Another writer came first, so the messages are read again. ");
  }

  void report(const std::string& event) {
    int64_t lag = 0;
    for (const auto& [number, partition] : partitions_)
      lag += std::max<int64_t>(consumer_->known_end(number) - partition.next, 0);
    const double rate = static_cast<double>(count_ - reported_count_) /
                        std::chrono::duration<double>(Clock::now() - last_report_).count();
    reported_count_ = count_;
    last_report_ = Clock::now();
    statsd_.send("buffer.lag.total", lag, 'g');
    options_.report(
        fmt::format("{}Messages: {}, per second: {:.0f}, lag: {}", event, count_, rate, lag));
  }

  const IngestOptions& options_;
  MessageFormat format_;
  Transforms transforms_;
  Transforms dead_transforms_;
  Statsd statsd_;
  Table table_;
  std::optional<Table> dead_table_;
  std::optional<OffsetWriter> rows_;
  std::optional<OffsetWriter> dead_rows_;
  Offsets offsets_;
  Offsets dead_offsets_;

  std::optional<KafkaConsumer> consumer_;
  std::map<int32_t, Partition> partitions_;
  Offsets ends_;
  bool is_assigned_ = false;
  std::vector<Held> batch_;
  std::string payloads_;

  Clock::time_point flush_due_ = Clock::time_point::max();
  Clock::time_point last_report_ = Clock::now();
  int64_t count_ = 0;
  int64_t reported_count_ = 0;
};

}  // namespace

void ingest(const Connection& connection, const IngestOptions& options) {
  Ingestion(connection, options).run();
}

}  // namespace deltaic
