#include "ops/file_editor.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/table.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/fail.h"
#include "base/interrupt.h"
#include "data/convert.h"
#include "data/file_scan.h"
#include "format/chunk_copy.h"
#include "protocol/schema_change.h"

namespace deltaic {
namespace {

using Action = MergeClause::Action;

int64_t place_of(int64_t position) { return position & ((int64_t{1} << kPlaceBits) - 1); }

ArrayPtr stored_value(const ArrayPtr& given, const Field& field) {
  const ArrayPtr values = unwrap(given->View(named_like(given->type(), field.type)));
  if (const Schema one = {field}; field.type.id > TypeId::Variant &&
                                  merge_schemas(one, schema_from_arrow(arrow::Schema({arrow::field(
                                                         field.name, values->type())}))) != one) {
    fail(ErrorCode::SchemaMismatch,
         "The value for '{}' has fields that {} lacks. Allow schema evolution to add them",
         field.name, to_string(field.type));
  }
  return convert(values, field, {.layout = Layout::Views});
}

/// Whether the path leads through structs alone, and not into the storage of a variant.
bool is_plain_path(const Schema& schema, const ColumnPath& path) {
  const Schema* level = &schema;
  for (const size_t index : path) {
    if ((*level)[index].type.id == TypeId::Variant) return false;
    level = &(*level)[index].type.children;
  }
  return true;
}

/// The structs with other values at `path`. A null struct gets fields, as in Spark.
ArrayPtr with_field(const ArrayPtr& structs, std::span<const size_t> path, const ArrayPtr& values) {
  if (path.empty()) return values;
  if (structs->type_id() != arrow::Type::STRUCT)
    fail(ErrorCode::InvalidSql, "Only the fields of a struct can be assigned");
  arrow::ArrayVector fields =
      unwrap(static_cast<const arrow::StructArray&>(*structs).Flatten(memory_pool()));
  fields[path[0]] = with_field(fields[path[0]], path.subspan(1), values);
  return std::make_shared<arrow::StructArray>(structs->type(), structs->length(), fields);
}

}  // namespace

arrow::ArrayVector assigned_columns(const ChangePlan::Step& step, const Schema& table,
                                    const arrow::RecordBatch& changes,
                                    std::span<const uint32_t> rows,
                                    const std::function<ArrayPtr(size_t)>& old) {
  arrow::ArrayVector columns(table.size());
  for (const auto& [path, value] : step.stores) {
    const ArrayPtr given = std::cmp_equal(rows.size(), changes.num_rows())
                               ? changes.column(value)
                               : take(changes.column(value), rows);
    ArrayPtr& column = columns[path[0]];
    if (!column && path.size() > 1) column = old(path[0]);
    column =
        with_field(column, std::span(path).subspan(1), stored_value(given, field_at(table, path)));
  }
  return columns;
}

FileEditor::FileEditor(const EditContext& context, AddFile file)
    : context_(context), action_(std::move(file)) {
  if (context_.store.is_remote()) opening_ = Pending<void>([this] { open(); });
}

FileEditor::~FileEditor() {
  if (opening_) opening_.wait();
}

void FileEditor::open() {
  file_ = std::make_unique<DataFile>(context_.store, context_.table, action_);
  file_rows = file_->parquet.metadata().num_rows();
  deleted = action_.deletion_vector ? load_deleted_rows(context_.store, *action_.deletion_vector)
                                    : std::make_unique<DeletedRows>();
  output_ = std::make_unique<FileSet::Output>(context_.files, action_.partition_values);
}

void FileEditor::advance(bool is_complete) {
  if (opening_) opening_.get();
  if (!file_) open();
  Batch changes = unwrap(
      unwrap(arrow::Table::FromRecordBatches(pending_))->CombineChunksToBatch(memory_pool()));
  const parquet::FileMetaData& metadata = file_->parquet.metadata();
  for (; row_group_ < metadata.num_row_groups(); ++row_group_) {
    check_interrupt();
    const int64_t row_count = metadata.RowGroup(row_group_)->num_rows();
    const std::span positions(changes->column_data(ChangePlan::kPosition)->GetValues<int64_t>(1),
                              changes->num_rows());
    const auto end = std::ranges::lower_bound(positions, first_row_ + row_count, {}, place_of);
    if (end == positions.end() && !is_complete) break;
    if (!std::in_range<int32_t>(row_count))
      fail(ErrorCode::Unsupported, "{} has a row group of more than two billion rows",
           action_.path);
    file_->parquet.guard([&] {
      file_->parquet.release_before(row_group_);
      if (!context_.uses_vectors) file_->parquet.prefetch({row_group_, row_group_ + 1});
    });
    edit_row_group(*changes->Slice(0, end - positions.begin()), row_count);
    changes = changes->Slice(end - positions.begin());
    first_row_ += row_count;
  }
  pending_ = {changes};
  if (!is_complete) return;
  output_->end_file();
  pending_.clear();
  file_ = nullptr;
}

void FileEditor::edit_row_group(const arrow::RecordBatch& changes, int64_t row_count) {
  const auto* positions = changes.column_data(ChangePlan::kPosition)->GetValues<int64_t>(1);
  const auto* clauses = changes.column_data(ChangePlan::kClause)->GetValues<int32_t>(1);
  std::vector<std::vector<uint32_t>> by_clause(context_.steps.size());
  for (uint32_t row = 0; row < changes.num_rows(); ++row) by_clause[clauses[row]].push_back(row);

  std::vector<Patch> patches;
  for (size_t clause = 0; clause < by_clause.size(); ++clause) {
    if (by_clause[clause].empty()) continue;
    const ChangePlan::Step& step = context_.steps[clause];
    Patch patch;
    for (const uint32_t row : by_clause[clause])
      patch.rows.push_back(static_cast<uint32_t>(place_of(positions[row]) - first_row_));
    const int64_t count = std::ssize(patch.rows);
    (step.action == Action::Delete ? counts.rows_deleted : counts.rows_updated) += count;
    if (step.action == Action::Update &&
        update(step, changes, by_clause[clause], row_count, patch)) {
      counts.rows_copied -= count;
      patches.push_back(std::move(patch));
      continue;
    }
    if (step.action == Action::Delete && context_.writes_feed)
      feed.emplace_back("delete", batch_of(context_.table.schema, count,
                                           fetch_all({0, row_count, patch.rows}, {})));
    deleted->add(first_row_, patch.rows);
  }
  if (!context_.uses_vectors) rewrite(row_count, deleted->within(first_row_, row_count), patches);
}

/// Computes the patch's values. Returns false if the rows leave the file instead.
bool FileEditor::update(const ChangePlan::Step& step, const arrow::RecordBatch& changes,
                        std::span<const uint32_t> change_rows, int64_t row_count, Patch& patch) {
  const Schema& schema = context_.table.schema;
  const RowSelection rows{0, row_count, patch.rows};
  patch.columns = assigned_columns(step, schema, changes, change_rows,
                                   [&](size_t column) { return fetch(column, rows); });
  // An updated row keeps its id, and takes the version of the commit that stores it.
  if (schema.size() > context_.own_columns)
    patch.columns.back() = unwrap(arrow::MakeArrayOfNull(arrow::int64(), rows.size()));
  const bool may_move = std::ranges::any_of(context_.table.partition_columns, [&](size_t column) {
    return patch.columns[column] != nullptr;
  });
  if (!context_.uses_vectors && !context_.writes_feed && !context_.rules.checks_rows() && !may_move)
    return true;

  const arrow::ArrayVector old =
      fetch_all(rows, context_.writes_feed ? arrow::ArrayVector() : patch.columns);
  arrow::ArrayVector whole = patch.columns;
  for (size_t column = 0; column < schema.size(); ++column) {
    if (!whole[column] && !schema[column].metadata.contains(kGenerationKey))
      whole[column] = old[column];
  }
  std::ranges::copy(
      context_.rules
          .apply({whole.begin(), whole.begin() + static_cast<int>(context_.own_columns)},
                 rows.size())
          ->columns(),
      whole.begin());
  bool moves = context_.uses_vectors;
  for (size_t column = 0; column < schema.size(); ++column) {
    if (whole[column] == old[column]) continue;
    patch.columns[column] = convert(whole[column], schema[column], {.layout = Layout::Views});
    moves = moves || (context_.table.is_partition_column(column) &&
                      !patch.columns[column]->Equals(fetch(column, rows)));
  }
  const Batch after = batch_of(schema, rows.size(), whole);
  if (moves) new_rows.push_back(after);
  if (context_.writes_feed) {
    feed.emplace_back("update_preimage", batch_of(schema, rows.size(), old));
    feed.emplace_back("update_postimage", after);
  }
  return !moves;
}

ArrayPtr FileEditor::fetch(size_t column, const RowSelection& rows) const {
  ArrayPtr values;
  file_->parquet.guard([&] {
    FileColumn reader(*file_, column);
    if (reader.stored != nullptr) file_->parquet.prefetch({row_group_}, {{reader.stored}});
    reader.start(row_group_, first_row_);
    values = reader.read(rows, Layout::Views);
  });
  return values;
}

/// The columns that `known` lacks.
arrow::ArrayVector FileEditor::fetch_all(const RowSelection& rows,
                                         const arrow::ArrayVector& known) const {
  file_->parquet.guard([&] { file_->parquet.prefetch({row_group_}); });
  arrow::ArrayVector columns(context_.table.schema.size());
  context_.pool.for_each(columns.size(), [&](size_t column) {
    if (known.empty() || !known[column]) columns[column] = fetch(column, rows);
  });
  return columns;
}

void FileEditor::rewrite(int64_t row_count, std::span<const uint32_t> gone,
                         const std::vector<Patch>& patches) {
  const FileLayout& layout = context_.files.layout();
  const std::vector<Leaf>& leaves = layout.leaves();
  EncodedRowGroup group{row_count - std::ssize(gone), std::vector<EncodedChunk>(leaves.size())};
  if (group.rows == 0) return;
  counts.rows_copied += group.rows;
  std::vector<uint32_t> kept;
  kept.reserve(group.rows);
  for (uint32_t row = 0, next = 0; row < row_count; ++row) {
    if (next < gone.size() && gone[next] == row)
      ++next;
    else
      kept.push_back(row);
  }

  const std::vector<size_t> columns = context_.table.stored_columns();
  context_.pool.for_each(columns.size(), [&](size_t turn) {
    const size_t column = columns[turn];
    // The new values follow the old ones in one array, and the positions pick from both.
    arrow::ArrayVector parts = {nullptr};
    std::vector<uint32_t> picked;
    for (int64_t next = row_count; const Patch& patch : patches) {
      if (!patch.columns[column]) continue;
      if (picked.empty()) picked = kept;
      auto at = kept.begin();
      for (const uint32_t row : patch.rows) {
        at = gone.empty() ? kept.begin() + row : std::lower_bound(at, kept.end(), row);
        picked[at - kept.begin()] = static_cast<uint32_t>(next++);
      }
      parts.push_back(patch.columns[column]);
    }
    const bool is_same =
        gone.empty() && picked.empty() && role_of(context_.table.schema[column]) == Role::Own;
    ArrayPtr values;
    for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
      if (leaves[leaf].path[0] != column) continue;
      std::optional<EncodedChunk> chunk;
      if (is_same && leaves[leaf].max_repetition == 0 &&
          is_plain_path(context_.table.schema, leaves[leaf].path)) {
        file_->parquet.guard([&] {
          if (const auto* stored = file_->parquet.find(context_.table.schema, leaves[leaf].path,
                                                       context_.table.mapping))
            chunk = copy_chunk(file_->parquet, row_group_, layout, leaf, *stored);
        });
      }
      if (!chunk && !values) {
        parts[0] = fetch(column, {0, row_count});
        values = parts.size() == 1 ? parts[0] : unwrap(arrow::Concatenate(parts, memory_pool()));
      }
      const Positions rows{0, kept.size(), picked.empty() ? kept.data() : picked.data()};
      group.chunks[leaf] = chunk
                               ? *std::move(chunk)
                               : encode_chunk(layout, leaves[leaf],
                                              std::array{ColumnSlice{values->data().get(), rows}});
    }
  });
  output_->append(group);
}

}  // namespace deltaic
