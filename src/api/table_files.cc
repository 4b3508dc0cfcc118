// The methods of Table that describe its data files.

#include <arrow/array.h>
#include <arrow/array/builder_nested.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/record_batch.h>
#include <parquet/metadata.h>

#include <set>

#include "api/scan_source.h"
#include "data/file_scan.h"
#include "data/table_source.h"
#include "deltaic/table.h"
#include "engine/filtered_scan.h"
#include "engine/lowering.h"
#include "engine/parser.h"
#include "format/file_reader.h"
#include "protocol/paths.h"
#include "protocol/statistics_arrow.h"

namespace deltaic {

void for_each_candidate(const SnapshotPtr& snapshot, const Condition& where, bool with_statistics,
                        const std::function<void(AddFile&&)>& visit) {
  Predicate filter;
  if (!where.sql.empty()) {
    const Expr condition = parse_expression(where.sql, where.dialect);
    filter = lower(condition, snapshot->definition().schema);
    // A scan of no files reports a mistake in the condition, which would otherwise just skip
    // nothing.
    const auto nothing = std::make_shared<TableSource>(snapshot->store(), snapshot->definition(),
                                                       std::vector<AddFile>());
    filtered_scan(nothing, {}, condition, where.dialect, snapshot->settings());
  }
  TableSource(snapshot).for_each_candidate(filter, with_statistics,
                                           [&](AddFile&& file, bool) { visit(std::move(file)); });
}

std::vector<std::string> Table::file_paths(const Condition& where) const {
  std::vector<std::string> paths;
  for_each_candidate(snapshot_, where, false, [&](AddFile&& file) {
    paths.push_back(snapshot_->store()->locate(decode_path(file.path)));
  });
  return paths;
}

std::vector<NullableMap> Table::partitions(const Condition& where) const {
  const TableDefinition& table = snapshot_->definition();
  std::set<NullableMap> distinct;
  for_each_candidate(snapshot_, where, false,
                     [&](AddFile&& file) { distinct.insert(table.partition_of(file)); });
  distinct.erase(NullableMap());
  return {distinct.begin(), distinct.end()};
}

BatchStream Table::file_statistics(const Condition& where) const {
  std::vector<AddFile> files;
  for_each_candidate(snapshot_, where, true,
                     [&](AddFile&& file) { files.push_back(std::move(file)); });
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  const auto add = [&](const char* name, const ArrayPtr& array, bool nullable = true) {
    if (!array) return;
    fields.push_back(arrow::field(name, array->type(), nullable));
    arrays.push_back(array);
  };
  const auto add_member = [&](const char* name, TypeId type, auto member) {
    std::vector<std::optional<Value>> values;
    for (const AddFile& file : files) values.emplace_back(member(file));
    add(name, make_array({type}, values), false);
  };
  add_member("path", TypeId::String, [](const AddFile& file) { return file.path; });
  add_member("size_bytes", TypeId::Long, [](const AddFile& file) { return Int128{file.size}; });
  add_member("modification_time", TypeId::Long,
             [](const AddFile& file) { return Int128{file.modification_time}; });
  const auto statistics = std::static_pointer_cast<arrow::StructArray>(
      statistics_array(snapshot_->definition(), schema(), files));
  add("num_records", statistics->GetFieldByName("numRecords"));
  add("null_count", statistics->GetFieldByName("nullCount"));
  add("min", statistics->GetFieldByName("minValues"));
  add("max", statistics->GetFieldByName("maxValues"));
  add("partition", partition_array(snapshot_->definition(), schema(), files));
  return arrow::RecordBatch::Make(arrow::schema(fields), std::ssize(files), arrays);
}

BatchStream Table::deletion_vectors() const {
  std::vector<std::pair<std::string, DeletionVector>> vectors;
  snapshot_->for_each_file(false, [&](AddFile&& file) {
    if (file.deletion_vector) vectors.emplace_back(decode_path(file.path), *file.deletion_vector);
  });
  const auto output = to_arrow({{"filepath", {TypeId::String}, false},
                                {"selection_vector", array_type({TypeId::Boolean}, false), false}},
                               Layout::Offsets);
  return {
      output, [output, vectors, store = snapshot_->store()]() mutable -> Batch {
        if (vectors.empty()) return nullptr;
        const auto [path, vector] = std::move(vectors.back());
        vectors.pop_back();
        std::vector<bool> live(ParquetFile(*store, path).metadata().num_rows(), true);
        for (const uint32_t row : load_deleted_rows(*store, vector)->within(0, std::ssize(live)))
          live[row] = false;
        const auto flags = std::make_shared<arrow::BooleanBuilder>();
        arrow::ListBuilder lists(memory_pool(), flags, output->field(1)->type());
        check(lists.Append());
        check(flags->AppendValues(live));
        const std::optional<Value> location = absolute_uri(store->locate(path));
        return arrow::RecordBatch::Make(
            output, 1, {make_array({TypeId::String}, {&location, 1}), unwrap(lists.Finish())});
      }};
}

}  // namespace deltaic
