#include "log/checkpoint_writer.h"

#include <arrow/record_batch.h>

#include "base/calendar.h"
#include "base/json.h"
#include "format/file_writer.h"
#include "protocol/action_arrow.h"
#include "protocol/features.h"
#include "protocol/properties.h"

namespace deltaic {
namespace {

constexpr size_t kFilesPerRowGroup = 32 << 10;

/// Below this many files, everything shares one row group, which keeps the footer small.
constexpr size_t kFewFiles = 4 << 10;

Actions table_state(const Snapshot& snapshot, int64_t now) {
  const TableDefinition& table = snapshot.definition();
  Actions state{.protocols = {table.protocol}, .metadata = {table.metadata}};
  if (supports(table.protocol, "v2Checkpoint")) state.checkpoint_metadata = {{snapshot.version()}};
  const auto retention = property_number(table.properties(), property::kTransactionRetention);
  Snapshot::Markers markers = snapshot.markers();
  for (auto& [id, transaction] : markers.transactions) {
    if (retention && transaction.last_updated.value_or(now) < now - *retention) continue;
    state.transactions.push_back(std::move(transaction));
  }
  for (auto& [name, domain] : markers.domains) state.domains.push_back(std::move(domain));
  return state;
}

class CheckpointEncoder {
 public:
  CheckpointEncoder(const Snapshot& snapshot, Actions state)
      : table_(snapshot.definition()),
        pool_(ThreadPool::with(snapshot.settings().threads)),
        schema_(schema_from_arrow(*actions_to_batch({}, table_)->schema())),
        layout_(schema_, all_columns(schema_), ColumnMapping::None, {}),
        writer_(layout_,
                [this](auto parts) { std::ranges::copy(parts, std::back_inserter(bytes_)); }),
        pending_(std::move(state)) {}

  template <class Action>
  void add(std::vector<Action> Actions::* kind, Action file) {
    file.data_change = false;
    (pending_.*kind).push_back(std::move(file));
    if (pending_files() == kFilesPerRowGroup) flush();
  }

  const std::vector<BufferPtr>& finish() {
    if (pending_files() > 0 || !pending_.protocols.empty()) flush();
    writer_.finish();
    return bytes_;
  }

  [[nodiscard]] const ParquetWriter& writer() const { return writer_; }

 private:
  [[nodiscard]] size_t pending_files() const {
    return pending_.adds.size() + pending_.removes.size();
  }

  void flush() {
    // In a row group of its own, the table's definition is read without touching the files.
    if (!pending_.protocols.empty() && pending_files() > kFewFiles) {
      Actions files{.removes = std::exchange(pending_.removes, {}),
                    .adds = std::exchange(pending_.adds, {})};
      write(std::exchange(pending_, std::move(files)));
    }
    write(std::exchange(pending_, {}));
  }

  void write(const Actions& actions) {
    const Batch batch = actions_to_batch(actions, table_);
    const RowSlice rows{batch, {0, static_cast<size_t>(batch->num_rows())}};
    writer_.append(encode_row_group(layout_, {&rows, 1}, pool_));
  }

  const TableDefinition& table_;
  ThreadPool& pool_;
  Schema schema_;
  FileLayout layout_;
  std::vector<BufferPtr> bytes_;
  ParquetWriter writer_;
  Actions pending_;
};

}  // namespace

void write_checkpoint(const Snapshot& snapshot) {
  const TableDefinition& table = snapshot.definition();
  require_understood(table.protocol);
  const int64_t now = now_millis();
  const int64_t expiry =
      now - property_number(table.properties(), property::kDeletedFileRetention).value_or(0);
  CheckpointEncoder encoder(snapshot, table_state(snapshot, now));
  int64_t file_count = 0;
  snapshot.for_each_file(true, [&](AddFile&& file) {
    ++file_count;
    encoder.add(&Actions::adds, std::move(file));
  });
  snapshot.for_each_tombstone([&](RemoveFile&& file) {
    if (file.deletion_timestamp.value_or(0) > expiry)
      encoder.add(&Actions::removes, std::move(file));
  });
  Store& store = *snapshot.store();
  if (!store.put_if_absent(checkpoint_path(snapshot.version()), encoder.finish())) return;

  std::string hint;
  JsonWriter out(hint);
  out.begin_object().key("version").integer(snapshot.version());
  out.key("size").integer(encoder.writer().statistics().rows.value_or(0));
  out.key("sizeInBytes").integer(encoder.writer().bytes_written());
  out.key("numOfAddFiles").integer(file_count).end_object();
  store.put(kLastCheckpointPath, std::array{arrow::Buffer::FromString(hint)});
}

}  // namespace deltaic
