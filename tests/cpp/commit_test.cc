// Commits against a store that fails in the ways a remote one can.
#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <doctest/doctest.h>

#include "base/scratch_folder.h"
#include "deltaic/deltaic.h"
#include "log/snapshot.h"
#include "ops/vacuum.h"
#include "ops/write.h"
#include "protocol/arrow_types.h"
#include "storage/forwarding_store.h"
#include "storage/store.h"

namespace deltaic {
namespace {

enum class Fault : uint8_t {
  ReplyLost,
  RepeatRefused,
  RequestLost,
  Refused,
  ReplyLostAndUnreadable
};

class FaultyStore final : public ForwardingStore {
 public:
  FaultyStore(const std::string& root, Fault fault)
      : ForwardingStore(open_store(root)), fault_(fault) {}

  [[nodiscard]] BufferPtr read(std::string_view path) const override {
    if (is_down_) throw Error(ErrorCode::Storage, "down");
    return inner().read(path);
  }

  bool put_if_absent(std::string_view path, std::span<const BufferPtr> parts) override {
    if (fault_ == Fault::Refused) throw Error(ErrorCode::Storage, "no space");
    if (fault_ != Fault::RequestLost) inner().put_if_absent(path, parts);
    if (fault_ == Fault::RepeatRefused) return false;
    is_down_ = fault_ == Fault::ReplyLostAndUnreadable;
    throw Error(ErrorCode::CommitUnknown, "timeout");
  }

 private:
  Fault fault_;
  bool is_down_ = false;
};

struct Outcome {
  std::optional<ErrorCode> error;
  int64_t rows = 0;
  int64_t data_files = 0;
};

Batch one_row() {
  const std::optional<Value> value = Int128{61};
  const ArrayPtr column = make_array({TypeId::Long}, {&value, 1});
  return arrow::RecordBatch::Make(arrow::schema({{"n", column->type()}}), 1, {column});
}

/// Appends a row to a table of one row.
Outcome append_with(Fault fault) {
  const ScratchFolder folder;
  const std::string root = folder.path();
  write_table(root, one_row());
  const auto store = std::make_shared<FaultyStore>(root, fault);
  Outcome outcome;
  try {
    write(store, Snapshot::load(store, {}), one_row(), {.mode = SaveMode::Append}, {});
  } catch (const Error& error) {
    outcome.error = error.code();
  }
  outcome.rows = Table::open(root).scan().to_table()->num_rows();
  outcome.data_files = std::ssize(open_store(root)->list("", "part"));
  return outcome;
}

TEST_CASE("a commit that landed is recognised") {
  for (const Fault fault : {Fault::ReplyLost, Fault::RepeatRefused}) {
    const Outcome outcome = append_with(fault);
    CHECK(!outcome.error);
    CHECK(outcome.rows == 2);
  }
}

TEST_CASE("an unknown outcome is reported, and its files stay") {
  const Outcome landed = append_with(Fault::ReplyLostAndUnreadable);
  CHECK(landed.error == ErrorCode::CommitUnknown);
  CHECK(landed.rows == 2);

  const Outcome lost = append_with(Fault::RequestLost);
  CHECK(lost.error == ErrorCode::CommitUnknown);
  CHECK(lost.rows == 1);
  CHECK(lost.data_files == 2);
}

TEST_CASE("a refused commit leaves nothing behind") {
  const Outcome outcome = append_with(Fault::Refused);
  CHECK(outcome.error == ErrorCode::Storage);
  CHECK(outcome.rows == 1);
  CHECK(outcome.data_files == 1);
}

/// Lets a rival act just before the first commit.
class OvertakenStore final : public ForwardingStore {
 public:
  OvertakenStore(const std::string& root, std::function<void()> rival)
      : ForwardingStore(open_store(root)), rival_(std::move(rival)) {}

  void expect_write() override {
    if (rival_) std::exchange(rival_, nullptr)();
  }

 private:
  std::function<void()> rival_;
};

TEST_CASE("a vacuum spares the files that a restore has brought back meanwhile") {
  const ScratchFolder folder;
  const std::string root = folder.path();
  write_table(root, one_row());
  Table::open(root).delete_rows("");
  const auto store = std::make_shared<OvertakenStore>(
      root, [&] { Table::open(root).restore(Table::open(root, 0)); });
  const VacuumOptions everything{.retention_hours = 0, .allow_shorter = true};
  CHECK(vacuum(store, everything, {}, {}).empty());
  CHECK(Table::open(root).scan().to_table()->num_rows() == 1);
}

}  // namespace
}  // namespace deltaic
