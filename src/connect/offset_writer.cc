#include "connect/offset_writer.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "protocol/features.h"
#include "protocol/properties.h"
#include "protocol/schema.h"

namespace deltaic {

OffsetWriter::OffsetWriter(SnapshotPtr base, std::string app_id, const std::string& topic,
                           bool truncates_timestamps)
    : base_(std::move(base)),
      app_id_(std::move(app_id)),
      style_{.truncates_timestamps = truncates_timestamps, .ignores_unknown_keys = true},
      row_(struct_type(base_->definition().schema)),
      rules_(base_->definition(), base_->settings()),
      files_(base_->store(), base_->definition(), {}),
      writer_(files_, base_->settings()) {
  require_writable(base_->definition().protocol, base_->definition().properties());
  if (base_->definition().properties().contains(property::kTransactionRetention)) {
    fail(ErrorCode::InvalidArgument,
         "{} would forget the offsets of an idle partition, and its messages would be repeated or "
         "lost. Unset {}",
         base_->store()->locate(), property::kTransactionRetention);
  }
  base_->store()->expect_write();
  // Otherwise a mistake in the table would look like one in every message.
  rules_.validate();
  std::erase_if(row_.children, is_computed);
  // The ids of the offsets do not name the topic, so one more id does.
  const std::string mark = app_id_ + ":topic:";
  topic_mark_ = mark + topic;
  for (const auto& [id, transaction] : base_->markers().transactions) {
    if (id == mark + topic) {
      topic_mark_.clear();
    } else if (id.starts_with(mark)) {
      fail(ErrorCode::InvalidArgument,
           "{} has the offsets of the topic {} under the app id {}. Choose another --app_id",
           base_->store()->locate(), id.substr(mark.size()), app_id_);
    } else if (const auto partition = id.starts_with(app_id_ + '-')
                                          ? parse_number<int32_t>(id.substr(app_id_.size() + 1))
                                          : std::nullopt) {
      stored_[*partition] = transaction.version;
    }
  }
}

void OffsetWriter::add(size_t count, const std::function<std::string_view(size_t)>& json_of) {
  JsonRows rows(row_.children, style_);
  for (size_t i = 0; i < count; ++i) rows.add_object(json_of(i));
  const Batch given = rows.finish();
  arrow::ArrayVector columns;
  for (const Field& field : base_->definition().schema)
    columns.push_back(given->GetColumnByName(field.name));
  const Batch batch = rules_.apply(std::move(columns), given->num_rows());
  bytes_ += batch_bytes(*batch) / 2;
  try {
    writer_.add(batch);
  } catch (const Error& error) {
    // It may be about earlier rows, so it must not pass for the fault of these.
    throw Error(ErrorCode::Storage, error.what());
  }
}

std::optional<int64_t> OffsetWriter::commit(const Offsets& offsets) try {
  CommitOptions options;
  for (const auto& [partition, offset] : offsets)
    options.transactions.push_back({fmt::format("{}-{}", app_id_, partition), offset});
  if (!topic_mark_.empty()) options.transactions.push_back({topic_mark_, 0});
  writer_.finish();
  Transaction transaction(base_->store(), base_, base_->settings(), options);
  rules_.record(transaction);
  for (AddFile& file : files_.files()) transaction.add(std::move(file));
  const Operation operation{
      "STREAMING UPDATE",
      {{"outputMode", "Append"}, {"queryId", app_id_}},
      {{"numOutputRows", files_.rows()}, {"numAddedFiles", std::ssize(transaction.added())}}};
  const CommitOutcome outcome =
      transaction.commit(operation, [&](bool needed) { files_.keep(needed); });
  return outcome.committed ? std::optional(outcome.version) : std::nullopt;
} catch (const Error& error) {
  if (error.code() != ErrorCode::Conflict) throw;
  return std::nullopt;
}

}  // namespace deltaic
