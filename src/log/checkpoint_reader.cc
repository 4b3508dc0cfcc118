#include "log/checkpoint_reader.h"

#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <parquet/metadata.h>

#include "base/interrupt.h"
#include "format/file_reader.h"
#include "protocol/action_arrow.h"
#include "protocol/action_json.h"

namespace deltaic {
namespace {

/// Actions take several times the memory of their columns, so only these many exist at a time.
constexpr int64_t kActionsPerVisit = 1024;

BatchIterator read_row_group(const ParquetFile& file, int row_group,
                             const CheckpointParts& wanted) {
  // Each kind of action is known by a member that it always has.
  std::vector<std::string> actions;
  const auto want = [&](bool is_wanted, const std::string& action, const char* key) {
    if (is_wanted && file.value_count(row_group, action + key) != 0) actions.push_back(action);
  };
  want(wanted.definition, "protocol.", "minReaderVersion");
  want(wanted.definition, "metaData.", "id");
  want(wanted.markers, "txn.", "appId");
  want(wanted.markers, "domainMetadata.", "domain");
  want(wanted.adds, "add.", "path");
  want(wanted.removes, "remove.", "path");
  want(wanted.sidecars, "sidecar.", "path");
  const auto with_json = file.value_count(row_group, "add.stats");
  const bool json_suffices = with_json && with_json == file.value_count(row_group, "add.path");
  const bool has_vectors = file.value_count(row_group, "add.deletionVector.storageType") != 0;
  return file.read_leaves(row_group, [&](std::string_view leaf) {
    if (std::ranges::none_of(actions, [&](auto& action) { return leaf.starts_with(action); }))
      return false;
    if (leaf == "add.stats") return wanted.statistics;
    if (leaf.starts_with("add.stats_parsed.")) return wanted.statistics && !json_suffices;
    if (leaf.starts_with("add.deletionVector.")) return has_vectors;
    return !leaf.starts_with("add.partitionValues_parsed.") && !leaf.starts_with("remove.stats");
  });
}

void read_parquet(const ParquetFile& file, const CheckpointParts& wanted,
                  const std::function<void(Actions&)>& visit) {
  for (int row_group = 0; row_group < file.metadata().num_row_groups(); ++row_group) {
    BatchIterator batches;
    file.guard([&] { batches = read_row_group(file, row_group, wanted); });
    while (true) {
      check_interrupt();
      Batch batch;
      file.guard([&] { batch = batches(); });
      if (!batch) break;
      for (int64_t row = 0; row < batch->num_rows(); row += kActionsPerVisit) {
        Actions actions;
        file.guard([&] { actions = actions_from_batch(*batch->Slice(row, kActionsPerVisit)); });
        visit(actions);
      }
    }
  }
}

}  // namespace

void read_checkpoint(const Store& store, const Checkpoint& checkpoint, CheckpointParts wanted,
                     const std::function<void(Actions&)>& visit) {
  const bool wants_files = wanted.adds || wanted.removes;
  wanted.sidecars |= wants_files;
  std::vector<Sidecar> sidecars;
  const auto visit_main = [&](Actions& actions) {
    if (wants_files) std::ranges::copy(actions.sidecars, std::back_inserter(sidecars));
    visit(actions);
  };
  for (const LogFile& part : checkpoint.parts) {
    if (part.path.ends_with(".json")) {
      Actions actions = checkpoint.content
                            ? parse_actions(view_of(*checkpoint.content), store.locate(part.path))
                            : read_actions(store, part.path);
      visit_main(actions);
    } else if (checkpoint.content) {
      read_parquet(
          {store.locate(part.path), std::make_shared<arrow::io::BufferReader>(checkpoint.content)},
          wanted, visit_main);
    } else {
      read_parquet({store, part.path, part.info.value_or(FileInfo()).size}, wanted, visit_main);
    }
  }
  for (const Sidecar& sidecar : sidecars)
    read_parquet({store, sidecar_path(sidecar), sidecar.size_in_bytes}, wanted, visit);
}

bool has_content(const Store& store, const Checkpoint& checkpoint) {
  return info_of(store, checkpoint.parts[0]).value_or(FileInfo()).size > 0;
}

}  // namespace deltaic
