#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/text_output.h"
#include "base/fail.h"
#include "base/json_value.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "connect/ingest.h"
#include "connect/sharing_server.h"
#include "deltaic/cratedb.h"

namespace deltaic {
namespace {

void add_cluster_option(CLI::App& command, std::string& cluster) {
  command
      .add_option("--cluster-url", cluster,
                  "crate://user:password@host:4200/schema/table; by default CRATEDB_CLUSTER_URL")
      ->type_name("URL");
}

template <bool Loads>
struct Transfer {
  std::vector<std::string> words;
  CrateTransfer transfer;

  void add_to(CLI::App& command, Common& /*common*/) {
    command
        .add_option("URLS", words, Loads ? "[table] DELTA [CLUSTER]" : "[table] [CLUSTER] DELTA")
        ->required()
        ->expected(1, 3);
    add_cluster_option(command, transfer.cluster);
    command.add_option("--schema", transfer.schema, "In CrateDB, in place of the URL's");
    command.add_option("--table", transfer.table, "In CrateDB, in place of the URL's");
    command.footer(
        "DELTA is a table, or a URL such as file+deltalake://./orders?mode=append. See "
        "docs/cratedb.md.");
    if (!Loads) return;
    add_list_option(command, "--columns", transfer.columns, "By default all");
    command.add_option("--where", transfer.where, "Only these rows")->type_name("SQL");
    add_list_option(command, "--key", transfer.key, "The primary key of a new table");
    command.add_flag("--incremental", transfer.incremental,
                     "Apply, by key, the change feed since the last such load");
    command.add_flag("--truncate-timestamps", transfer.truncate_timestamps,
                     "Drop microseconds instead of refusing them");
    command.add_flag("--rename-columns", transfer.rename_columns,
                     "Change the names that CrateDB refuses");
  }

  void run(const Common& common) {
    if (words.size() > 1 && words[0] == "table") words.erase(words.begin());
    if (words.size() > (transfer.cluster.empty() ? 2 : 1))
      fail(ErrorCode::InvalidArgument, "Give one Delta table and one cluster");
    transfer.delta = Loads ? words.front() : words.back();
    if (words.size() == 2) transfer.cluster = words[Loads ? 1 : 0];
    unambiguous(transfer.delta);
    ProgressBar bar("Preparing");
    transfer.watch = [&](BatchStream rows) {
      return bar.watch(std::move(rows), Loads ? "Loading" : "Saving");
    };
    if (Loads) {
      const CrateLoad result = load_into_cratedb(common.connect(), transfer);
      bar.note(fmt::format("Loaded version {}. Rows written: {}, deleted: {}", result.version,
                           result.rows_written, result.rows_deleted));
    } else {
      const WriteResult result = save_from_cratedb(common.connect(), transfer);
      bar.note(fmt::format("The table is at version {}. Rows written: {}", result.version,
                           result.rows_written));
    }
  }
};

struct Crate {
  std::string statement;
  std::string table;
  std::string cluster;

  void add_to(CLI::App& command, Common& common) {
    auto* given = command.add_option("STATEMENT,-c,--command", statement, "In CrateDB's SQL");
    command.add_option("--show", table, "Print this table's rows")
        ->type_name("TABLE")
        ->excludes(given);
    add_cluster_option(command, cluster);
    add_output_options(command, common.output);
  }

  void run(const Common& common) const {
    if (statement.empty() && table.empty())
      fail(ErrorCode::InvalidArgument, "Give a statement, or --show TABLE");
    common.output.write(
        table.empty() ? query_cratedb(cluster, statement) : read_cratedb(cluster, table),
        common.settings);
  }
};

struct Ingest {
  IngestOptions options;

  std::string seek_offsets = "{}";
  std::string reset = "earliest";

  void add_to(CLI::App& command, Common& /*common*/) {
    const auto add = [&](const char* names, const char* variable, auto& value, const char* help) {
      return command.add_option(names, value, help)->envname(variable);
    };
    const auto flag = [&](const char* names, const char* variable, bool& value, const char* help) {
      command.add_flag(names, value, help)->envname(variable);
    };
    const auto format = [&](const char* name, const char* variable,
                            std::optional<std::string>& value, const char* help) {
      return command
          .add_option_function<std::string>(
              name, [&value](const std::string& text) { value = text; }, help)
          ->envname(variable);
    };
    add("TOPIC", "KAFKA_TOPIC", options.topic, "The topic to read")->required();
    add("TABLE", "TABLE_LOCATION", options.table,
        "A table that exists; its columns say what to keep")
        ->required();
    add("-k,--kafka", "KAFKA_BROKERS", options.brokers, "The brokers")->capture_default_str();
    add("-g,--consumer_group", "KAFKA_CONSUMER_GROUP", options.consumer_group,
        "Its members share the partitions")
        ->capture_default_str();
    add("-a,--app_id", "APP_ID", options.app_id, "Names the offsets in the table")
        ->capture_default_str();
    add_pairs_option(command, "-K,--kafka_setting", options.kafka_settings,
                     "For librdkafka, such as security.protocol=SSL");
    add("--seek_offsets", "KAFKA_SEEK_OFFSETS", seek_offsets,
        R"(Start after these, such as {"0": 123})");
    add("-o,--auto_offset_reset", "KAFKA_AUTO_OFFSET_RESET", reset, "Where a new partition starts")
        ->check(CLI::IsMember({"earliest", "latest"}));
    flag("-e,--ends_at_latest_offsets", "ENDS_AT_LATEST_OFFSETS", options.ends_at_latest,
         "Stop at the topic's present end");
    add("-l,--allowed_latency", "ALLOWED_LATENCY", options.allowed_latency,
        "Commit after so many seconds")
        ->check(CLI::Range(0.0, 1e9))
        ->capture_default_str();
    add("-b,--min_bytes_per_file", "MIN_BYTES_PER_FILE", options.min_bytes_per_file,
        "Or at about this size")
        ->capture_default_str();
    add("-m,--max_messages_per_batch", "MAX_MESSAGES_PER_BATCH", options.max_messages_per_batch,
        "Convert so many at a time")
        ->capture_default_str();
    auto* json = format("--json", "JSON_REGISTRY", options.json,
                        "A registry's URL, if messages start with a schema's id");
    auto* avro = format("--avro", "AVRO_REGISTRY", options.avro,
                        "A registry's URL, a schema's file, or '' for containers")
                     ->excludes(json);
    format("--soe-avro", "", options.single_object_avro, "A schema's file, or a folder of them")
        ->excludes(json, avro);
    flag("--decompress_gzip", "DECOMPRESS_GZIP", options.decompresses_gzip,
         "Each message is compressed");
    flag("--truncate_timestamps", "", options.truncates_timestamps,
         "Drop nanoseconds instead of refusing them");
    add("-t,--transform", "TRANSFORMS", options.transforms,
        "'PROPERTY: SOURCE', with JMESPath or such as kafka.offset");
    add("--dlq_table_location", "DLQ_TABLE_LOCATION", options.dead_letter_table,
        "The table for bad messages");
    add("--dlq_transform", "DLQ_TRANSFORMS", options.dead_letter_transforms,
        "A transform of its rows");
    flag("--skip_bad_messages", "", options.skips_bad_messages,
         "Report and drop them, instead of stopping");
    add("-s,--statsd_endpoint", "STATSD_ENDPOINT", options.statsd_endpoint,
        "Send metrics to this HOST:PORT");
    command.add_flag("-c,--checkpoints", "Accepted; checkpoints are always written");
    for (const char* name : {"-t", "--dlq_transform"})
      command.get_option(name)->allow_extra_args(false);
  }

  void run(const Common& common) {
    const auto wrong = [&] {
      fail(ErrorCode::InvalidArgument, R"(--seek_offsets is like {{"0": 123}}, not {})",
           seek_offsets);
    };
    if (!parse_json_object(seek_offsets)) wrong();
    for (const auto& [key, json] : JsonValue(seek_offsets).members()) {
      const auto partition = parse_number<int32_t>(key);
      const auto offset = JsonValue(json).integer();
      if (!partition || !offset) wrong();
      options.seek_offsets[*partition] = *offset;
    }
    unambiguous(options.table);
    options.starts_at_latest = reset == "latest";
    options.report = [](const std::string& line) { print_error(line, ""); };
    options.should_stop = defer_signals();
    ingest(common.connect(), options);
  }
};

struct Share {
  std::string config;

  void add_to(CLI::App& command, Common& /*common*/) {
    command.add_option("CONFIG", config, "A YAML file with the shares, the address and the token")
        ->required();
  }

  void run(const Common& common) const {
    serve_shares(
        read_sharing_config(config), common.settings,
        [](const std::string& line) { print_error(line, ""); }, defer_signals());
  }
};

}  // namespace

void add_connect_commands(CLI::App& app, Common& common) {
  add_command<Transfer<true>>(app, common, "load", "Copy a Delta table to CrateDB");
  add_command<Transfer<false>>(app, common, "save", "Copy a CrateDB table to Delta");
  add_command<Crate>(app, common, "crate", "Run a statement in CrateDB");
  add_command<Ingest>(app, common, "ingest", "Append a Kafka topic to a table, exactly once");
  add_command<Share>(app, common, "share", "Serve tables by Delta Sharing");
}

}  // namespace deltaic
