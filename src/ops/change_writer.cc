#include "ops/change_writer.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "base/fail.h"
#include "base/json.h"
#include "data/convert.h"
#include "protocol/features.h"
#include "protocol/properties.h"
#include "protocol/statistics.h"

namespace deltaic {
namespace {

constexpr int64_t kMostBufferedBytes = 64 << 20;
constexpr int kEditorsPerThread = 8;

/// The writers, the query and the editors share the limit.
Settings writer_share(Settings settings) {
  settings.memory_limit /= 2;
  return settings;
}

/// Each position once.
Batch without_repeats(const Batch& changes, int64_t previous, bool allows_repeats) {
  const auto* positions = changes->column_data(ChangePlan::kPosition)->GetValues<int64_t>(1);
  std::vector<uint32_t> firsts;
  for (uint32_t row = 0; row < changes->num_rows(); previous = positions[row++]) {
    if (positions[row] < previous)
      fail(ErrorCode::QueryFailed,
           "The rows to change came out of order, so nothing was committed");
    if (positions[row] > previous) firsts.push_back(row);
  }
  if (std::ssize(firsts) == changes->num_rows()) return changes;
  if (!allows_repeats)
    fail(ErrorCode::ConstraintViolated,
         "The merge is ambiguous: several source rows match one target row. Remove the duplicates "
         "from the source");
  arrow::ArrayVector columns;
  for (const ArrayPtr& column : changes->columns()) columns.push_back(take(column, firsts));
  return arrow::RecordBatch::Make(changes->schema(), std::ssize(firsts), columns);
}

}  // namespace

bool uses_deletion_vectors(const TableDefinition& table) {
  return supports(table.protocol, "deletionVectors") &&
         property_flag(table.properties(), property::kDeletionVectors);
}

ChangeWriter::ChangeWriter(const std::shared_ptr<Store>& store, Transaction& transaction,
                           const ChangePlan& plan, const std::vector<AddFile>& candidates,
                           const WriteOptions& options, const Settings& settings, bool writes_feed)
    : transaction_(transaction),
      candidates_(candidates),
      settings_(settings),
      table_(transaction.definition()),
      stored_table_(with_row_tracking(table_)),
      rules_(table_, settings),
      files_(store, stored_table_, options),
      writer_(files_, writer_share(settings)),
      context_{*store,
               stored_table_,
               table_.schema.size(),
               plan.steps(),
               rules_,
               files_,
               ThreadPool::with(settings.threads),
               uses_deletion_vectors(table_),
               writes_feed} {
  if (!writes_feed) return;
  feed_table_ = std::make_unique<TableDefinition>(
      with_column(table_, kChangeTypeColumn, TypeId::String, Role::Feed));
  feed_files_ = std::make_unique<FileSet>(store, *feed_table_, options, "_change_data/");
  feed_writer_ = std::make_unique<TableWriter>(*feed_files_, writer_share(settings));
}

void ChangeWriter::consume(BatchStream changes, bool allows_repeats) {
  while (const Batch batch = changes.next()) {
    const int64_t edits = batch->num_rows() - batch->column(ChangePlan::kPosition)->null_count();
    if (edits > 0) route(without_repeats(batch->Slice(0, edits), last_position_, allows_repeats));
    if (edits < batch->num_rows()) insert_changes(*batch->Slice(edits));
  }
  run_editors(true);
}

void ChangeWriter::route(const Batch& changes) {
  const std::span positions(changes->column_data(ChangePlan::kPosition)->GetValues<int64_t>(1),
                            changes->num_rows());
  for (auto first = positions.begin(); first != positions.end();) {
    const int64_t number = *first >> kPlaceBits;
    const auto end = std::ranges::lower_bound(first, positions.end(), (number + 1) << kPlaceBits);
    const AddFile& file = candidates_.at(number);
    if (number != last_position_ >> kPlaceBits) editors_.emplace_back(context_, file);
    const Batch own = changes->Slice(first - positions.begin(), end - first);
    editors_.back().add(own);
    last_position_ = *std::prev(end);
    first = end;

    // An editor may fetch the whole of each row, before and after.
    constexpr int64_t kValueBytes = 16;
    const int64_t row_bytes =
        (kValueBytes * std::ssize(table_.schema)) +
        (2 * file.size / std::max<int64_t>(logged_row_count(file).value_or(file.size), 1));
    const bool fetches =
        context_.writes_feed || std::ranges::count(context_.steps, MergeClause::Action::Update,
                                                   &ChangePlan::Step::action) > 0;
    buffered_bytes_ += batch_bytes(*own) + (fetches ? own->num_rows() * row_bytes : 0);
    if (buffered_bytes_ >
            std::min(kMostBufferedBytes * settings_.threads, settings_.memory_limit / 16) ||
        std::ssize(editors_) > kEditorsPerThread * settings_.threads)
      run_editors(false);
  }
}

void ChangeWriter::run_editors(bool is_last) {
  const size_t complete = editors_.size() - (is_last ? 0 : 1);
  context_.pool.for_each(editors_.size(), [&](size_t i) { editors_[i].advance(i < complete); });
  for (FileEditor& editor : editors_) collect(editor);
  const std::string vector_file = new_vector_file();
  std::string vectors;
  for (size_t i = 0; i < complete; ++i, editors_.pop_front())
    retire(editors_.front(), vector_file, vectors);
  if (const auto location = locate({"u", vector_file}); location && !vectors.empty())
    files_.put(location->path, std::move(vectors));
  buffered_bytes_ = 0;
}

void ChangeWriter::collect(FileEditor& editor) {
  for (const Batch& rows : std::exchange(editor.new_rows, {})) writer_.add(rows);
  for (const auto& [kind, rows] : std::exchange(editor.feed, {})) add_to_feed(kind, *rows);
}

void ChangeWriter::retire(FileEditor& editor, const std::string& vector_file,
                          std::string& vectors) {
  result_.rows_deleted += editor.counts.rows_deleted;
  result_.rows_updated += editor.counts.rows_updated;
  result_.rows_copied += editor.counts.rows_copied;
  AddFile file = editor.action();
  transaction_.remove(file);
  if (!context_.uses_vectors || editor.deleted->size() == editor.file_rows) {
    ++result_.files_removed;
    return;
  }
  JsonMembers statistics = parse_json_object(file.stats.value_or("")).value_or(JsonMembers());
  statistics["numRecords"] = std::to_string(editor.file_rows);
  statistics["tightBounds"] = "false";
  file.stats = to_json_object(statistics);
  file.deletion_vector = editor.deleted->store(vector_file, vectors);
  file.data_change = true;
  transaction_.add(std::move(file));
  ++result_.vectors_written;
}

void ChangeWriter::insert_changes(const arrow::RecordBatch& changes) {
  const auto* clauses = changes.column_data(ChangePlan::kClause)->GetValues<int32_t>(1);
  std::map<int32_t, std::vector<uint32_t>> by_clause;
  for (uint32_t row = 0; row < changes.num_rows(); ++row) by_clause[clauses[row]].push_back(row);
  for (const auto& [clause, rows] : by_clause) {
    const int64_t count = std::ssize(rows);
    const auto nothing = [&](size_t column) {
      return convert(std::make_shared<arrow::NullArray>(count), table_.schema[column],
                     {.layout = Layout::Views});
    };
    insert(rules_.apply(
        assigned_columns(context_.steps[clause], table_.schema, changes, rows, nothing), count));
  }
}

void ChangeWriter::insert(const Batch& rows) {
  writer_.add(batch_of(stored_table_.schema, rows->num_rows(), rows->columns()));
  if (context_.writes_feed) add_to_feed("insert", *rows);
  result_.rows_inserted += rows->num_rows();
}

void ChangeWriter::add_to_feed(std::string_view kind, const arrow::RecordBatch& rows) {
  arrow::ArrayVector columns = rows.columns();
  columns.resize(table_.schema.size());
  columns.push_back(unwrap(arrow::MakeArrayFromScalar(arrow::StringScalar(std::string(kind)),
                                                      rows.num_rows(), memory_pool())));
  feed_writer_->add(batch_of(feed_table_->schema, rows.num_rows(), std::move(columns)));
}

ChangeResult ChangeWriter::finish() {
  writer_.finish();
  rules_.record(transaction_);
  for (AddFile& file : files_.files()) {
    transaction_.add(std::move(file));
    ++result_.files_added;
  }
  if (!feed_writer_) return result_;
  feed_writer_->finish();
  for (const AddFile& file : feed_files_->files())
    transaction_.add(ChangeFile{file.path, file.partition_values, file.size});
  return result_;
}

void ChangeWriter::keep_files(bool needed) {
  files_.keep(needed);
  if (feed_files_) feed_files_->keep(needed);
}

}  // namespace deltaic
