#include "format/file_reader.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include <numeric>
#include <set>

#include "base/fail.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/vectorize.h"
#include "format/flat_reader.h"
#include "format/nested_reader.h"
#include "storage/remote_file.h"

namespace deltaic {
namespace {

using parquet::arrow::SchemaField;

constexpr int64_t kSmallFileBytes = 64 << 10;
constexpr int64_t kReadAheadBytes = 1 << 20;
constexpr int64_t kArrowBatchRows = 16 << 10;

/// An array or a map takes two of Parquet's levels.
constexpr int kDeepestStoredSchema = (2 * kDeepestSchema) + 1;

/// Serves selections from the batches of Arrow's own reader.
class GeneralReader final : public ColumnReader {
 public:
  explicit GeneralReader(BatchIterator batches) : batches_(std::move(batches)) {}

  ArrayPtr read(const RowSelection& rows) override {
    arrow::ArrayVector parts;
    for (int64_t row = rows.first; row < rows.first + rows.count;) {
      while (row >= end_) {
        const Batch batch = batches_();
        if (!batch) fail(ErrorCode::Corrupt, "a column ends before its last row");
        current_ = batch->column(0);
        end_ += batch->num_rows();
      }
      parts.push_back(
          current_->Slice(row - (end_ - current_->length()), rows.first + rows.count - row));
      row += parts.back()->length();
    }
    return select_rows(
        parts.size() == 1 ? parts[0] : unwrap(arrow::Concatenate(parts, memory_pool())), rows);
  }

 private:
  BatchIterator batches_;
  ArrayPtr current_;
  int64_t end_ = 0;
};

void collect_leaves(const SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const SchemaField& child : field.children) collect_leaves(child, leaves);
}

ByteRange range_of(const parquet::ColumnChunkMetaData& chunk) {
  const int64_t dictionary = chunk.has_dictionary_page() ? chunk.dictionary_page_offset() : 0;
  const int64_t start =
      dictionary > 0 ? std::min(dictionary, chunk.data_page_offset()) : chunk.data_page_offset();
  constexpr int64_t kBeyondAnyFile = int64_t{1} << 60U;
  return {std::clamp<int64_t>(start, 0, kBeyondAnyFile),
          std::clamp<int64_t>(chunk.total_compressed_size(), 0, kBeyondAnyFile)};
}

/// Null if the file does not end as a plain Parquet file does, which Arrow then explains.
std::shared_ptr<parquet::FileMetaData> narrow_metadata(
    arrow::io::RandomAccessFile& file, const ColumnChoice& choice,
    const parquet::ReaderProperties& properties) {
  constexpr int64_t kTailBytes = 8;
  const int64_t end = unwrap(file.GetSize(), ErrorCode::Storage) - kTailBytes;
  const BufferPtr tail =
      unwrap(file.ReadAt(std::max<int64_t>(end, 0), kTailBytes), ErrorCode::Storage);
  if (tail->size() < kTailBytes || !view_of(*tail).ends_with("PAR1")) return nullptr;
  const int64_t size = load<uint32_t>(tail->data());
  if (size > end) return nullptr;
  const BufferPtr whole = unwrap(file.ReadAt(end - size, size), ErrorCode::Storage);
  const std::string footer = narrow_footer(whole->span_as<uint8_t>(), choice);
  return parquet::FileMetaData::Make(footer.data(), std::ssize(footer), properties);
}

/// INT96 values are instants, though Arrow gives them no zone.
void mark_instants(DataType& type, const SchemaField& field,
                   const parquet::SchemaDescriptor& leaves) {
  if (field.is_leaf() &&
      leaves.Column(field.column_index)->physical_type() == parquet::Type::INT96) {
    type.id = TypeId::Timestamp;
  }
  const auto& children = type.id == TypeId::Map ? field.children[0].children : field.children;
  for (size_t i = 0; i < type.children.size(); ++i) {
    mark_instants(type.children[i].type, children[i], leaves);
  }
}

}  // namespace

std::optional<int> find_stored_field(const arrow::FieldVector& stored, const Field& field,
                                     ColumnMapping mapping, size_t likely_place) {
  const auto find = [&](auto matches) -> std::optional<int> {
    for (size_t tried = 0; tried < stored.size(); ++tried) {
      const size_t place = (likely_place + tried) % stored.size();
      if (matches(*stored[place])) return static_cast<int>(place);
    }
    return std::nullopt;
  };
  if (const auto id = column_id(field); id && mapping == ColumnMapping::Id) {
    const auto id_of = [](const arrow::Field& item) {
      return parse_number<int32_t>(
          item.metadata() ? item.metadata()->Get("PARQUET:field_id").ValueOr("") : "");
    };
    if (!find([&](const arrow::Field& item) { return id_of(item).has_value(); })) {
      fail(ErrorCode::Corrupt, "it has no field ids, though the table maps columns by id");
    }
    return find([&](const arrow::Field& item) { return id_of(item) == id; });
  }
  const std::string name = physical_name(field, mapping);
  if (const auto exact = find([&](const arrow::Field& item) { return item.name() == name; })) {
    return exact;
  }
  return find([&](const arrow::Field& item) { return equals_ignoring_case(item.name(), name); });
}

ColumnChoice choice_of(const Schema& wanted, ColumnMapping mapping) {
  std::set<std::string> names;
  std::set<std::optional<int32_t>> ids;
  for (const Field& field : wanted) {
    names.insert(fold_case(physical_name(field, mapping)));
    if (mapping == ColumnMapping::Id) ids.insert(column_id(field));
  }
  return [names = std::move(names), ids = std::move(ids)](std::string_view name,
                                                          std::optional<int32_t> id) {
    return ids.contains(id) || names.contains(fold_case(name));
  };
}

ParquetFile::ParquetFile(const Store& store, std::string_view path, std::optional<int64_t> size,
                         const ColumnChoice& choice)
    : ParquetFile(store.locate(path), store.open(path, size), choice) {}

ParquetFile::ParquetFile(std::string name, std::shared_ptr<arrow::io::RandomAccessFile> bytes,
                         const ColumnChoice& choice)
    : name_(std::move(name)), file_(std::move(bytes)) {
  if (!file_) fail(ErrorCode::Corrupt, "The file {} is missing. It may have been vacuumed", name_);
  guard([&] {
    if (const int64_t size = unwrap(file_->GetSize(), ErrorCode::Storage);
        size <= kSmallFileBytes) {
      file_ = std::make_shared<arrow::io::BufferReader>(
          unwrap(file_->ReadAt(0, size), ErrorCode::Storage));
    }
    remote_ = dynamic_cast<RemoteFile*>(file_.get());
    parquet::ReaderProperties properties(memory_pool());
    properties.enable_buffered_stream();
    properties.set_buffer_size(kReadAheadBytes);
    properties.set_schema_depth_limit(kDeepestStoredSchema);
    properties.set_page_checksum_verification(true);
    auto reader = parquet::ParquetFileReader::Open(
        file_, properties, choice ? narrow_metadata(*file_, choice, properties) : nullptr);
    if (const auto& embedded = reader->metadata()->key_value_metadata()) {
      // Arrow has no option to ignore it, and it would bring back the writer's in-memory types.
      std::ignore = const_cast<arrow::KeyValueMetadata&>(*embedded).Delete("ARROW:schema");
    }
    parquet::ArrowReaderProperties options(false);
    options.set_pre_buffer(false);
    options.set_batch_size(kArrowBatchRows);
    options.set_binary_type(arrow::Type::BINARY_VIEW);
    options.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    options.set_arrow_extensions_enabled(false);
    reader_ = unwrap(parquet::arrow::FileReader::Make(memory_pool(), std::move(reader), options),
                     ErrorCode::Corrupt);
    for (const SchemaField& field : reader_->manifest().schema_fields)
      fields_.push_back(field.field);
  });
}

ParquetFile::~ParquetFile() = default;

void ParquetFile::guard(const std::function<void()>& body) const {
  try {
    body();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::Cancelled) throw;
    fail(error.code(), "Cannot read {}: {}", name_, error.what());
  } catch (const parquet::ParquetStatusException& error) {
    // A failure of the store passes through Arrow with its code.
    if (error.status().detail()) guard([&] { throw_status(error.status(), ErrorCode::Storage); });
    fail(ErrorCode::Corrupt, "Cannot read {}, which is truncated or corrupt: {}", name_,
         error.what());
  } catch (const parquet::ParquetException& error) {
    fail(ErrorCode::Corrupt, "Cannot read {}, which is truncated or corrupt: {}", name_,
         error.what());
  }
}

const parquet::FileMetaData& ParquetFile::metadata() const { return *parquet_reader().metadata(); }

parquet::ParquetFileReader& ParquetFile::parquet_reader() const {
  return *reader_->parquet_reader();
}

Schema ParquetFile::schema() const {
  Schema schema = schema_from_arrow(arrow::Schema(fields_));
  for (size_t i = 0; i < schema.size(); ++i) {
    mark_instants(schema[i].type, reader_->manifest().schema_fields[i], *metadata().schema());
  }
  return schema;
}

const SchemaField* ParquetFile::find(const Schema& table, const ColumnPath& path,
                                     ColumnMapping mapping) const {
  const Schema* level = &table;
  const SchemaField* found = nullptr;
  for (const size_t index : path) {
    if (found != nullptr && found->field->type()->id() != arrow::Type::STRUCT) return nullptr;
    const Field& field = (*level)[index];
    const auto child = find_stored_field(
        found != nullptr ? found->field->type()->fields() : fields_, field, mapping, index);
    if (!child) return nullptr;
    found = &(found != nullptr ? found->children : reader_->manifest().schema_fields)[*child];
    level = &field.type.children;
  }
  return found;
}

void ParquetFile::prefetch(const std::vector<int>& row_groups,
                           const std::optional<std::vector<const SchemaField*>>& fields) const {
  if (remote_ == nullptr) return;
  std::vector<int> leaves(fields ? 0 : metadata().num_columns());
  std::iota(leaves.begin(), leaves.end(), 0);
  for (const SchemaField* field : fields.value_or(std::vector<const SchemaField*>()))
    collect_leaves(*field, leaves);
  prefetch_leaves(row_groups, leaves);
}

void ParquetFile::prefetch_leaves(const std::vector<int>& row_groups,
                                  const std::vector<int>& leaves) const {
  if (remote_ == nullptr) return;
  std::vector<ByteRange> ranges;
  for (const int row_group : row_groups) {
    if (row_group >= metadata().num_row_groups()) continue;
    const auto group = metadata().RowGroup(row_group);
    for (const int leaf : leaves) ranges.push_back(range_of(*group->ColumnChunk(leaf)));
  }
  remote_->prefetch(std::move(ranges));
}

void ParquetFile::release_before(int row_group) const {
  if (remote_ != nullptr && metadata().num_columns() > 0)
    remote_->release_before(range_of(*metadata().RowGroup(row_group)->ColumnChunk(0)).offset);
}

std::unique_ptr<ColumnReader> ParquetFile::read_column(int row_group, const SchemaField& field,
                                                       ColumnForm form) const {
  const auto group = metadata().RowGroup(row_group);
  const auto open = [&](const SchemaField& leaf) {
    return make_flat_reader(file_, *metadata().schema()->Column(leaf.column_index),
                            *group->ColumnChunk(leaf.column_index), leaf.field->type(),
                            field.is_leaf() ? form : ColumnForm());
  };
  if (auto reader = field.is_leaf() ? open(field) : make_nested_reader(field, open)) return reader;
  std::vector<int> leaves;
  collect_leaves(field, leaves);
  if (leaves.empty())
    fail(ErrorCode::Corrupt, "its column '{}' has no fields", field.field->name());
  return std::make_unique<GeneralReader>(read_with_arrow(row_group, leaves));
}

BatchIterator ParquetFile::read_leaves(int row_group,
                                       const std::function<bool(std::string_view)>& wanted) const {
  std::vector<int> leaves;
  for (int i = 0; i < metadata().num_columns(); ++i) {
    if (wanted(metadata().schema()->Column(i)->path()->ToDotString())) leaves.push_back(i);
  }
  if (leaves.empty()) return [] { return Batch(); };
  release_before(row_group);
  prefetch_leaves({row_group, row_group + 1}, leaves);
  return read_with_arrow(row_group, leaves);
}

std::optional<int64_t> ParquetFile::value_count(int row_group,
                                                const std::string& dotted_path) const {
  const int leaf = metadata().schema()->ColumnIndex(dotted_path);
  if (leaf < 0) return 0;
  const auto group = metadata().RowGroup(row_group);
  const auto statistics = group->ColumnChunk(leaf)->encoded_statistics();
  if (!statistics || !statistics->has_null_count) return std::nullopt;
  return group->num_rows() - statistics->null_count;
}

BatchIterator ParquetFile::read_with_arrow(int row_group, const std::vector<int>& leaves) const {
  const std::shared_ptr<arrow::RecordBatchReader> batches =
      unwrap(reader_->GetRecordBatchReader({row_group}, leaves), ErrorCode::Corrupt);
  return [batches] { return unwrap(batches->Next(), ErrorCode::Corrupt); };
}

}  // namespace deltaic
