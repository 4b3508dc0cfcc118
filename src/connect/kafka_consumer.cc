#include "connect/kafka_consumer.h"

#include <fmt/format.h>
#include <librdkafka/rdkafka.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <map>
#include <span>
#include <string>
#include <thread>

#include "base/json_value.h"
#include "base/system_library.h"

namespace deltaic {
namespace {

constexpr int kPollMillis = 50;
constexpr int kRequestMillis = 2000;
constexpr int kRequestAttempts = 15;

const char* library_name() {
  const char* chosen = std::getenv("DELTAIC_LIBRDKAFKA");
  return chosen != nullptr ? chosen : "librdkafka.so.1";
}

struct Rdkafka : SystemLibrary {
  Rdkafka() : SystemLibrary(library_name()) {}

  DELTAIC_IMPORT(rd_kafka_assign);
  DELTAIC_IMPORT(rd_kafka_conf_destroy);
  DELTAIC_IMPORT(rd_kafka_conf_new);
  DELTAIC_IMPORT(rd_kafka_conf_set);
  DELTAIC_IMPORT(rd_kafka_conf_set_events);
  DELTAIC_IMPORT(rd_kafka_consumer_close_queue);
  DELTAIC_IMPORT(rd_kafka_consumer_closed);
  DELTAIC_IMPORT(rd_kafka_destroy_flags);
  DELTAIC_IMPORT(rd_kafka_err2str);
  DELTAIC_IMPORT(rd_kafka_error_destroy);
  DELTAIC_IMPORT(rd_kafka_error_string);
  DELTAIC_IMPORT(rd_kafka_event_destroy);
  DELTAIC_IMPORT(rd_kafka_event_error);
  DELTAIC_IMPORT(rd_kafka_event_error_is_fatal);
  DELTAIC_IMPORT(rd_kafka_event_error_string);
  DELTAIC_IMPORT(rd_kafka_event_message_next);
  DELTAIC_IMPORT(rd_kafka_event_topic_partition);
  DELTAIC_IMPORT(rd_kafka_event_topic_partition_list);
  DELTAIC_IMPORT(rd_kafka_event_type);
  DELTAIC_IMPORT(rd_kafka_get_watermark_offsets);
  DELTAIC_IMPORT(rd_kafka_incremental_assign);
  DELTAIC_IMPORT(rd_kafka_incremental_unassign);
  DELTAIC_IMPORT(rd_kafka_message_timestamp);
  DELTAIC_IMPORT(rd_kafka_new);
  DELTAIC_IMPORT(rd_kafka_poll_set_consumer);
  DELTAIC_IMPORT(rd_kafka_query_watermark_offsets);
  DELTAIC_IMPORT(rd_kafka_queue_destroy);
  DELTAIC_IMPORT(rd_kafka_queue_get_consumer);
  DELTAIC_IMPORT(rd_kafka_queue_poll);
  DELTAIC_IMPORT(rd_kafka_rebalance_protocol);
  DELTAIC_IMPORT(rd_kafka_seek_partitions);
  DELTAIC_IMPORT(rd_kafka_subscribe);
  DELTAIC_IMPORT(rd_kafka_topic_partition_destroy);
  DELTAIC_IMPORT(rd_kafka_topic_partition_list_add);
  DELTAIC_IMPORT(rd_kafka_topic_partition_list_destroy);
  DELTAIC_IMPORT(rd_kafka_topic_partition_list_new);
};

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

std::map<std::string, std::string> settings_of(const IngestOptions& options) {
  std::map<std::string, std::string> settings = options.kafka_settings;
  settings.insert({{"bootstrap.servers", options.brokers},
                   {"group.id", options.consumer_group},
                   {"log_level", "2"},
                   // By default a consumer whose queue has filled rests for a second.
                   {"fetch.queue.backoff.ms", "5"},
                   {"queued.max.messages.kbytes", "16384"},
                   {"enable.metrics.push", "false"}});
  for (const auto& [variable, name] : {std::pair("KAFKA_DELTA_INGEST_CERT", "ssl.certificate.pem"),
                                       std::pair("KAFKA_DELTA_INGEST_KEY", "ssl.key.pem"),
                                       std::pair("KAFKA_DELTA_INGEST_CA", "ssl.ca.pem")}) {
    if (const char* value = std::getenv(variable)) settings.try_emplace(name, value);
  }
  if (const char* scram = std::getenv("KAFKA_DELTA_INGEST_SCRAM_JSON")) {
    settings.try_emplace("sasl.username", JsonValue(scram)["username"].text());
    settings.try_emplace("sasl.password", JsonValue(scram)["password"].text());
  }
  // Exactly once depends on these.
  settings["enable.auto.commit"] = "false";
  settings["enable.auto.offset.store"] = "false";
  settings["enable.partition.eof"] = "true";
  settings["auto.offset.reset"] = "error";
  return settings;
}

}  // namespace

class KafkaConsumer::Impl : public Rdkafka {
 public:
  explicit Impl(const IngestOptions& own_options) : options(own_options) {
    std::array<char, 512> problem{};
    Owned<rd_kafka_conf_t> settings(rd_kafka_conf_new(), rd_kafka_conf_destroy);
    for (const auto& [name, value] : settings_of(options)) {
      const auto result = rd_kafka_conf_set(settings.get(), name.c_str(), value.c_str(),
                                            problem.data(), problem.size());
      // An older library lacks some of Deltaic's own choices.
      if (result != RD_KAFKA_CONF_OK && options.kafka_settings.contains(name))
        fail(ErrorCode::InvalidArgument, "The Kafka setting {} is wrong: {}", name, problem.data());
    }
    rd_kafka_conf_set_events(settings.get(), RD_KAFKA_EVENT_REBALANCE | RD_KAFKA_EVENT_ERROR);
    handle = rd_kafka_new(RD_KAFKA_CONSUMER, settings.get(), problem.data(), problem.size());
    if (handle == nullptr)
      fail(ErrorCode::InvalidArgument, "Cannot start a Kafka consumer: {}", problem.data());
    std::ignore = settings.release();
    rd_kafka_poll_set_consumer(handle);
    queue = rd_kafka_queue_get_consumer(handle);
  }

  /// Leaves the group, so that the others need not wait for a time-out.
  ~Impl() {
    if (rd_kafka_error_t* error = rd_kafka_consumer_close_queue(handle, queue))
      rd_kafka_error_destroy(error);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
    while (rd_kafka_consumer_closed(handle) == 0 && std::chrono::steady_clock::now() < deadline) {
      const auto event = next_event(1);
      if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_REBALANCE) assign(event.get());
    }
    rd_kafka_queue_destroy(queue);
    rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
  }

  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  [[nodiscard]] Owned<rd_kafka_event_t> next_event(int millis) const {
    return {rd_kafka_queue_poll(queue, millis), rd_kafka_event_destroy};
  }

  [[nodiscard]] Owned<rd_kafka_topic_partition_list_t> list_of(int32_t partition,
                                                               int64_t offset) const {
    Owned<rd_kafka_topic_partition_list_t> list(rd_kafka_topic_partition_list_new(1),
                                                rd_kafka_topic_partition_list_destroy);
    rd_kafka_topic_partition_list_add(list.get(), options.topic.c_str(), partition)->offset =
        offset;
    return list;
  }

  /// Carries out a rebalance, and says what went wrong.
  std::string assign(rd_kafka_event_t* event) const noexcept {
    const bool adds = rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    const auto* list = rd_kafka_event_topic_partition_list(event);
    const char* protocol = rd_kafka_rebalance_protocol(handle);
    if (protocol != nullptr && std::string_view(protocol) == "COOPERATIVE")
      return describe(adds ? rd_kafka_incremental_assign(handle, list)
                           : rd_kafka_incremental_unassign(handle, list));
    const auto code = rd_kafka_assign(handle, adds ? list : nullptr);
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ? "" : rd_kafka_err2str(code);
  }

  std::string describe(rd_kafka_error_t* error) const {
    const Owned<rd_kafka_error_t> owned(error, rd_kafka_error_destroy);
    return owned ? rd_kafka_error_string(error) : "";
  }

  void rebalance(rd_kafka_event_t* event, Listener& listener) const {
    const auto* list = rd_kafka_event_topic_partition_list(event);
    std::vector<int32_t> partitions;
    for (const auto& entry : std::span(list->elems, list->cnt))
      partitions.push_back(entry.partition);
    try {
      if (rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
        const std::vector<int64_t> offsets = listener.on_assigned(partitions);
        for (size_t i = 0; i < offsets.size(); ++i) list->elems[i].offset = offsets[i];
      } else {
        listener.on_revoked(partitions);
      }
    } catch (...) {
      // The library cannot close while it waits for this.
      assign(event);
      throw;
    }
    if (const std::string problem = assign(event); !problem.empty())
      fail(ErrorCode::Storage, "Cannot follow a rebalance: {}", problem);
  }

  /// The library outlasts most failures by itself.
  void judge(rd_kafka_event_t* event, Listener& listener) const {
    const rd_kafka_resp_err_t code = rd_kafka_event_error(event);
    const Owned<rd_kafka_topic_partition_t> place(rd_kafka_event_topic_partition(event),
                                                  rd_kafka_topic_partition_destroy);
    const std::string text = rd_kafka_event_error_string(event);
    if (code == RD_KAFKA_RESP_ERR__PARTITION_EOF && place) return listener.on_end(place->partition);
    if (rd_kafka_event_error_is_fatal(event) != 0 || code == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET ||
        code == RD_KAFKA_RESP_ERR__AUTHENTICATION ||
        code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
        code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
        code == RD_KAFKA_RESP_ERR__BAD_COMPRESSION || code == RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED ||
        code == RD_KAFKA_RESP_ERR__BAD_MSG)
      fail(ErrorCode::Storage, "Cannot read {}{}: {}", options.topic,
           place ? fmt::format(", partition {}", place->partition) : "", text);
    options.report("Kafka: " + text);
  }

  const IngestOptions& options;
  rd_kafka_t* handle = nullptr;
  rd_kafka_queue_t* queue = nullptr;
};

KafkaConsumer::KafkaConsumer(const IngestOptions& options)
    : impl_(std::make_unique<Impl>(options)) {
  ask_range(0);
  const auto code = impl_->rd_kafka_subscribe(
      impl_->handle, impl_->list_of(RD_KAFKA_PARTITION_UA, RD_KAFKA_OFFSET_INVALID).get());
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
    fail(ErrorCode::Storage, "Cannot subscribe to {}: {}", options.topic,
         impl_->rd_kafka_err2str(code));
}

KafkaConsumer::~KafkaConsumer() = default;

bool KafkaConsumer::poll(Listener& listener) {
  const auto event = impl_->next_event(kPollMillis);
  const rd_kafka_event_type_t type = impl_->rd_kafka_event_type(event.get());
  if (type == RD_KAFKA_EVENT_REBALANCE) impl_->rebalance(event.get(), listener);
  if (type == RD_KAFKA_EVENT_ERROR) impl_->judge(event.get(), listener);
  if (const rd_kafka_message_t* message = type == RD_KAFKA_EVENT_FETCH
                                              ? impl_->rd_kafka_event_message_next(event.get())
                                              : nullptr) {
    rd_kafka_timestamp_type_t kind{};
    const int64_t time = impl_->rd_kafka_message_timestamp(message, &kind);
    listener.on_message({message->partition,
                         message->offset,
                         time,
                         kind,
                         {static_cast<const char*>(message->payload), message->len}});
  }
  return event != nullptr;
}

void KafkaConsumer::seek(int32_t partition, int64_t offset) {
  const auto list = impl_->list_of(partition, offset);
  std::string problem = impl_->describe(impl_->rd_kafka_seek_partitions(
      impl_->handle, list.get(), kRequestMillis * kRequestAttempts));
  if (problem.empty() && list->elems[0].err != RD_KAFKA_RESP_ERR_NO_ERROR)
    problem = impl_->rd_kafka_err2str(list->elems[0].err);
  if (!problem.empty())
    fail(ErrorCode::Storage, "Cannot go to offset {} of partition {}: {}", offset, partition,
         problem);
}

std::pair<int64_t, int64_t> KafkaConsumer::ask_range(int32_t partition) {
  const IngestOptions& options = impl_->options;
  std::pair<int64_t, int64_t> range;
  for (int attempt = 1;; ++attempt) {
    const auto code =
        impl_->rd_kafka_query_watermark_offsets(impl_->handle, options.topic.c_str(), partition,
                                                &range.first, &range.second, kRequestMillis);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return range;
    if (attempt == kRequestAttempts || options.should_stop())
      fail(ErrorCode::Storage, "Cannot reach the topic {} at {}: {}", options.topic,
           options.brokers, impl_->rd_kafka_err2str(code));
    std::this_thread::sleep_for(std::chrono::milliseconds(4 * kPollMillis));
  }
}

int64_t KafkaConsumer::known_end(int32_t partition) {
  int64_t first = 0;
  int64_t end = 0;
  impl_->rd_kafka_get_watermark_offsets(impl_->handle, impl_->options.topic.c_str(), partition,
                                        &first, &end);
  return end;
}

}  // namespace deltaic
