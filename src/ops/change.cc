#include "ops/change.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <string>
#include <utility>

#include "base/calendar.h"
#include "base/json.h"
#include "data/table_source.h"
#include "ops/optimize.h"
#include "ops/target_filter.h"
#include "protocol/file_filter.h"
#include "protocol/properties.h"
#include "protocol/schema_change.h"
#include "protocol/statistics.h"

namespace deltaic {
namespace {

using Action = MergeClause::Action;

int64_t live_rows(const Store& store, const TableDefinition& table, const AddFile& file) {
  const auto logged = logged_row_count(file);
  return (logged ? *logged : DataFile(store, table, file).parquet.metadata().num_rows()) -
         (file.deletion_vector ? file.deletion_vector->cardinality : 0);
}

/// The rows of a plan whose one clause deletes, from positions alone.
BatchStream as_deletions(BatchStream positions) {
  const auto schema = arrow::schema({{"position", arrow::int64()}, {"clause", arrow::int32()}});
  return {schema, [schema, rows = std::make_shared<BatchStream>(std::move(positions))]() -> Batch {
            const Batch batch = rows->next();
            if (!batch) return nullptr;
            const auto clauses = std::make_shared<arrow::Int32Array>(
                batch->num_rows(),
                arrow::Buffer::FromVector(std::vector<int32_t>(batch->num_rows())));
            return arrow::RecordBatch::Make(schema, batch->num_rows(), {batch->column(0), clauses});
          }};
}

/// With the names that Spark gives the parameters and metrics.
Operation describe(const ChangeRequest& request, const ChangeResult& result) {
  Operation operation{
      request.operation,
      {{"predicate", to_json_list(request.condition ? std::vector{request.condition_text}
                                                    : std::vector<std::string>())}}};
  operation.metrics = {{"executionTimeMs", result.total_millis},
                       {"scanTimeMs", result.scan_millis},
                       {"rewriteTimeMs", result.total_millis - result.scan_millis}};
  if (request.source) {
    operation.metrics.insert(
        {{"numSourceRows", result.source_rows},
         {"numTargetRowsInserted", result.rows_inserted},
         {"numTargetRowsUpdated", result.rows_updated},
         {"numTargetRowsDeleted", result.rows_deleted},
         {"numTargetRowsCopied", result.rows_copied},
         {"numOutputRows", result.rows_inserted + result.rows_updated + result.rows_copied},
         {"numTargetFilesAdded", result.files_added},
         {"numTargetFilesRemoved", result.files_removed},
         {"numTargetDeletionVectorsAdded", result.vectors_written}});
  } else {
    const bool deletes = request.clauses[0].action == Action::Delete;
    operation.metrics.insert(
        {{deletes ? "numDeletedRows" : "numUpdatedRows", result.rows_deleted + result.rows_updated},
         {"numCopiedRows", result.rows_copied},
         {"numAddedFiles", result.files_added},
         {"numRemovedFiles", result.files_removed},
         {"numDeletionVectorsAdded", result.vectors_written}});
  }
  return operation;
}

}  // namespace

RowChange::RowChange(const SnapshotPtr& base, Transaction& transaction,
                     const ChangeRequest& request, const WriteOptions& options, bool joins_inserts)
    : request_(request),
      table_(transaction.definition()),
      plan_(request, table_.schema, options.dialect, options.schema_mode == SchemaMode::Merge) {
  const int64_t start = now_millis();
  const bool only_deletes = !request.source && plan_.has(Action::Delete);
  const bool only_inserts = !plan_.has(Action::Delete) && !plan_.has(Action::Update);
  if (!only_inserts) transaction.require_removable();
  const Predicate filter = target_filter(request, table_.schema, base->settings());
  transaction.read_rows(filter);
  std::vector<AddFile> whole;
  result_.files_skipped =
      TableSource(base, table_)
          .for_each_candidate(filter, true, [&](AddFile&& file, bool all_rows_match) {
            transaction.read_file(file);
            (all_rows_match && only_deletes ? whole : candidates_).push_back(std::move(file));
          });

  // Readers of the feed can tell added files, removed files and grown vectors by themselves.
  const bool is_evident =
      only_inserts ||
      (only_deletes && (candidates_.empty() || (uses_deletion_vectors(table_) && !joins_inserts)));
  writes_feed_ = property_flag(table_.properties(), property::kChangeDataFeed) && !is_evident;
  if (writes_feed_) std::ranges::move(std::exchange(whole, {}), std::back_inserter(candidates_));
  for (const AddFile& file : whole) {
    transaction.remove(file);
    result_.rows_deleted += live_rows(*base->store(), table_, file);
  }
  result_.files_removed = std::ssize(whole);
  result_.files_scanned = std::ssize(candidates_);

  writer_ = std::make_unique<ChangeWriter>(base->store(), transaction, plan_, candidates_, options,
                                           base->settings(), writes_feed_);
  BatchStream changes = find_changes(base, filter);
  result_.scan_millis = now_millis() - start;
  const auto is_matched = [](const Clause& clause) {
    return clause.when == MergeClause::When::Matched;
  };
  const auto matched = std::ranges::find_if(request.clauses, is_matched);
  writer_->consume(std::move(changes), std::ranges::count_if(request.clauses, is_matched) == 1 &&
                                           matched->action == Action::Delete &&
                                           !matched->condition);
  if (request.has_read_target && request.has_read_target()) transaction.read_everything();
}

BatchStream RowChange::find_changes(const SnapshotPtr& base, const Predicate& filter) const {
  const auto target = std::make_shared<TableSource>(
      base->store(), with_column(table_, kPositionColumn, TypeId::Long, Role::Position),
      candidates_);
  if (!request_.source && plan_.has(Action::Delete) && filter.is_exact()) {
    return as_deletions(stream_source(
        *target, {.columns = {table_.schema.size()}, .filter = filter}, base->settings()));
  }
  if (request_.source) target->skip_unless(filter);
  return plan_.run(target, base->settings());
}

ChangeResult RowChange::finish() {
  ChangeResult result = writer_->finish();
  result.rows_deleted += result_.rows_deleted;
  result.files_removed += result_.files_removed;
  result.files_scanned = result_.files_scanned;
  result.files_skipped = result_.files_skipped;
  result.scan_millis = result_.scan_millis;
  if (request_.source) result.source_rows = request_.source->estimated_rows();
  return result;
}

ChangeResult change_rows(const SnapshotPtr& base, ChangeRequest request,
                         const WriteOptions& options) {
  const int64_t start = now_millis();
  Transaction transaction(base->store(), base, base->settings(), options.commit);
  if (transaction.is_replay()) return {.version = base->version()};
  if (request.target_alias.empty()) request.target_alias = kTargetName;
  if (request.source_alias.empty()) request.source_alias = "deltaic source";
  const TableDefinition& table = base->definition();
  if (request.source && options.schema_mode == SchemaMode::Merge) {
    if (Schema schema = evolved_schema(request, table); schema != table.schema)
      transaction.set_definition(define_table(table.protocol, table.metadata, std::move(schema)));
  }
  RowChange change(base, transaction, request, options);
  ChangeResult result = change.finish();
  result.version = base->version();
  result.total_millis = now_millis() - start;
  if (transaction.is_empty()) {
    transaction.confirm_reads();
    return result;
  }
  const CommitOutcome outcome = transaction.commit(
      describe(request, result), [&](bool needed) { change.writer().keep_files(needed); });
  if (outcome.committed)
    compact_if_due(base->store(), table, transaction.added(), base->settings());
  if (!outcome.committed) result = {};
  result.version = outcome.version;
  return result;
}

}  // namespace deltaic
