#include "log/checkpoint_writer.h"

#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/calendar.h"
#include "base/json.h"
#include "base/text.h"
#include "format/file_writer.h"
#include "protocol/action_arrow.h"
#include "protocol/features.h"
#include "protocol/properties.h"

namespace deltaic {
namespace {

constexpr size_t kFilesPerRowGroup = 32 << 10;
constexpr int64_t kFilesPerSidecar = 8 * kFilesPerRowGroup;

/// Actions take several times the memory of their columns, so they become columns early.
constexpr size_t kFilesPerBatch = 1 << 10;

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
  /// Without the table's state it makes a sidecar, which has only the columns of files.
  CheckpointEncoder(const Snapshot& snapshot, std::optional<Actions> state)
      : table_(snapshot.definition()),
        is_sidecar_(!state),
        pool_(ThreadPool::with(snapshot.settings().threads)),
        schema_(schema_from_arrow(*to_batch({})->schema())),
        layout_(schema_, all_columns(schema_), ColumnMapping::None, {}),
        writer_(layout_,
                [this](auto parts) { std::ranges::copy(parts, std::back_inserter(bytes_)); }),
        state_(std::move(state)) {}

  template <class Action>
  void add(std::vector<Action> Actions::* kind, Action file) {
    file.data_change = false;
    (pending_.*kind).push_back(std::move(file));
    if (++files_ % kFilesPerBatch == 0) batches_.push_back(to_batch(std::exchange(pending_, {})));
    if (files_ == kFilesPerRowGroup) flush();
  }

  const std::vector<BufferPtr>& finish() {
    flush();
    writer_.finish();
    return bytes_;
  }

  [[nodiscard]] const ParquetWriter& writer() const { return writer_; }

 private:
  void flush() {
    const size_t files = std::exchange(files_, 0);
    if (state_) {
      // In a row group of its own, the table's definition is read without touching the files.
      if (files > kFewFiles) {
        write({to_batch(*state_)});
      } else {
        batches_.insert(batches_.begin(), to_batch(*state_));
      }
      state_.reset();
    }
    if (files % kFilesPerBatch != 0) batches_.push_back(to_batch(std::exchange(pending_, {})));
    if (!batches_.empty()) write(std::exchange(batches_, {}));
  }

  [[nodiscard]] Batch to_batch(const Actions& actions) const {
    Batch batch = actions_to_batch(actions, table_);
    if (!is_sidecar_) return batch;
    return unwrap(batch->SelectColumns(
        {batch->schema()->GetFieldIndex("add"), batch->schema()->GetFieldIndex("remove")}));
  }

  void write(const std::vector<Batch>& batches) {
    std::vector<RowSlice> slices;
    for (const Batch& batch : batches)
      slices.push_back({batch, {0, static_cast<size_t>(batch->num_rows())}});
    writer_.append(encode_row_group(layout_, slices, pool_));
  }

  const TableDefinition& table_;
  bool is_sidecar_;
  ThreadPool& pool_;
  Schema schema_;
  FileLayout layout_;
  std::vector<BufferPtr> bytes_;
  ParquetWriter writer_;
  std::optional<Actions> state_;  ///< Until it is written.
  std::vector<Batch> batches_;    ///< Of the open row group.
  Actions pending_;               ///< Its files that are in no batch yet.
  size_t files_ = 0;              ///< In both.
};

Checksum encode_and_store(const Snapshot& snapshot) {
  const TableDefinition& table = snapshot.definition();
  require_understood(table.protocol);
  Store& store = *snapshot.store();
  const int64_t now = now_millis();
  const int64_t expiry =
      now - property_number(table.properties(), property::kDeletedFileRetention).value_or(0);
  Actions state = table_state(snapshot, now);
  const bool has_sidecars = !state.checkpoint_metadata.empty() &&
                            property_text(table.properties(), property::kCheckpointPolicy) == "v2";
  std::optional<CheckpointEncoder> encoder;
  if (!has_sidecars) encoder.emplace(snapshot, state);
  int64_t rows = 0;
  int64_t bytes = 0;
  const auto end_sidecar = [&] {
    Sidecar& sidecar = state.sidecars.emplace_back(Sidecar{new_uuid() + ".parquet"});
    const auto sink = store.create(sidecar_path(sidecar));
    sink->append(encoder->finish());
    const FileInfo info = sink->finish();
    sidecar.size_in_bytes = info.size;
    sidecar.modification_time = info.modified_millis;
    bytes += info.size;
    encoder.reset();
  };
  const auto add = [&](auto kind, auto file) {
    if (!encoder) encoder.emplace(snapshot, std::nullopt);
    encoder->add(kind, std::move(file));
    if (has_sidecars && ++rows % kFilesPerSidecar == 0) end_sidecar();
  };
  Checksum sums;
  snapshot.for_each_file(true, [&](AddFile&& file) {
    ++sums.file_count;
    sums.table_size_bytes += file.size;
    add(&Actions::adds, std::move(file));
  });
  snapshot.for_each_tombstone([&](RemoveFile&& file) {
    if (file.deletion_timestamp.value_or(0) > expiry) add(&Actions::removes, std::move(file));
  });
  if (has_sidecars) {
    if (encoder) end_sidecar();
    encoder.emplace(snapshot, state);
  }
  if (!store.put_if_absent(checkpoint_path(snapshot.version()), encoder->finish())) return sums;

  std::string hint;
  JsonWriter out(hint);
  out.begin_object().key("version").integer(snapshot.version());
  out.key("size").integer(rows + encoder->writer().statistics().rows.value_or(0));
  out.key("sizeInBytes").integer(bytes + encoder->writer().bytes_written());
  out.key("numOfAddFiles").integer(sums.file_count).end_object();
  store.put(kLastCheckpointPath, std::array{arrow::Buffer::FromString(hint)});
  return sums;
}

}  // namespace

Checksum write_checkpoint(const Snapshot& snapshot) {
  const Checksum sums = encode_and_store(snapshot);
  // A process that keeps committing would otherwise stay as large as its last checkpoint made it.
  if (std::cmp_greater(sums.file_count, kFilesPerBatch)) memory_pool()->ReleaseUnused();
  return sums;
}

}  // namespace deltaic
