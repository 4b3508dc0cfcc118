#include "data/file_set.h"

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"
#include "protocol/generated_bounds.h"
#include "protocol/paths.h"
#include "protocol/properties.h"

namespace deltaic {

constexpr int64_t kUploadingBytes = 128 << 20;
constexpr int64_t kFilesSyncedInTurn = 8;
constexpr int64_t kMostBytesSyncedInTurn = 1 << 20;

FileSet::FileSet(std::shared_ptr<Store> store, const TableDefinition& table,
                 const WriteOptions& options, std::string folder)
    : store_(std::move(store)),
      table_(table),
      options_(options.parquet),
      target_file_size_(options.target_file_size.value_or(
          property_number(table.properties(), property::kTargetFileSize).value_or(0))),
      folder_(std::move(folder)),
      indexed_(indexed_columns(table)) {
  if (target_file_size_ < 1)
    fail(ErrorCode::InvalidArgument, "The target file size must be at least 1");
  if (!options_.codec) options_.codec = property_text(table.properties(), property::kCodec);
  // Folders named after physical columns would tell a reader nothing.
  if (table.mapping != ColumnMapping::None ||
      property_flag(table.properties(), property::kRandomPrefixes)) {
    random_prefix_length_ =
        property_number(table.properties(), property::kRandomPrefixLength).value_or(0);
  }
}

FileSet::~FileSet() {
  if (keep_) return;
  for (const auto& [upload, bytes] : uploads_) upload.wait();
  for (const auto& [turn, file] : finished_) others_.push_back(decode_path(file.path));
  try {
    store_->remove_all(others_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // No version refers to the files, so they only take space.
  }
}

FileInfo FileSet::finish(std::unique_ptr<FileSink> sink, int64_t size) {
  std::unique_lock lock(mutex_);
  // A disk syncs many files at once almost as quickly as one. A few small ones are not worth a
  // thread.
  if (!store_->is_remote() && started_ <= kFilesSyncedInTurn && size <= kMostBytesSyncedInTurn) {
    lock.unlock();
    return sink->finish();
  }
  const int64_t held = std::clamp(size, kUploadingBytes / 32, kUploadingBytes / 4);
  uploads_.emplace_back(
      [own = std::shared_ptr(std::move(sink))]() mutable { std::exchange(own, nullptr)->finish(); },
      held);
  for (uploading_bytes_ += held; uploading_bytes_ > kUploadingBytes; lock.lock()) {
    const auto [oldest, bytes] = uploads_[awaited_uploads_++];
    uploading_bytes_ -= bytes;
    lock.unlock();
    oldest.get();
  }
  return {size, now_millis()};
}

const FileLayout& FileSet::layout() {
  // Made at first use, since a table may have a schema that no file can hold as long as it has no
  // rows.
  const std::scoped_lock lock(mutex_);
  if (!layout_)
    layout_ = std::make_unique<FileLayout>(table_.schema, table_.stored_columns(), table_.mapping,
                                           options_);
  return *layout_;
}

std::vector<AddFile> FileSet::files() const {
  for (const auto& [upload, bytes] : uploads_) upload.get();
  std::vector<AddFile> files;
  files.reserve(finished_.size());
  for (const auto& [turn, file] : finished_) files.push_back(file);
  return files;
}

std::string FileSet::new_path(const NullableMap& partition, int64_t number) const {
  const std::string uuid = new_uuid();
  const std::string folder = random_prefix_length_ > 0 ? uuid.substr(0, random_prefix_length_) + '/'
                                                       : partition_folder(partition);
  const bool compressed = layout_->codec() != arrow::Compression::UNCOMPRESSED;
  return fmt::format("{}{}part-{:05}-{}{}.parquet", folder_, folder, number, uuid,
                     compressed ? "." + to_lower(options_.codec.value_or("")) : "");
}

std::string FileSet::statistics_json(const FileStatistics& leaves) const {
  FileStatistics statistics{leaves.rows, std::vector<ColumnStatistics>(indexed_.size())};
  for (size_t i = 0; i < indexed_.size(); ++i) {
    const auto leaf = std::ranges::find(layout_->leaves(), indexed_[i], &Leaf::path);
    if (leaf != layout_->leaves().end())
      statistics.columns[i] = leaves.columns[leaf - layout_->leaves().begin()];
  }
  return statistics_to_json(table_.physical, indexed_, statistics);
}

void FileSet::Output::append(const EncodedRowGroup& group) {
  if (!writer_) {
    const FileLayout& layout = files_.layout();
    path_ = files_.new_path(partition_, files_.started_++);
    sink_ = files_.store_->create(path_);
    writer_ = std::make_unique<ParquetWriter>(layout, [this](auto parts) { sink_->append(parts); });
  }
  writer_->append(group);
  if (writer_->bytes_written() >= files_.target_file_size_) end_file();
}

void FileSet::Output::end_file() {
  if (!writer_) return;
  const auto writer = std::move(writer_);
  writer->finish();
  AddFile file{.path = encode_path(path_),
               .partition_values = partition_,
               .stats = files_.statistics_json(writer->statistics())};
  const TableDefinition& table = files_.table_;
  if (std::ranges::any_of(table.partition_columns, [&](size_t column) {
        return table.schema[column].metadata.contains(kGenerationKey);
      })) {
    file.tags = NullableMap{{kTimeZoneTag, "UTC"}};
  }
  const FileInfo info = files_.finish(std::move(sink_), writer->bytes_written());
  file.size = info.size;
  file.modification_time = info.modified_millis;
  const std::scoped_lock lock(files_.mutex_);
  files_.finished_.emplace(turn_, std::move(file));
  files_.rows_ += writer->statistics().rows.value_or(0);
}

std::unique_ptr<FileSink> FileSet::create(const std::string& path) {
  auto sink = store_->create(path);
  const std::scoped_lock lock(mutex_);
  others_.push_back(path);
  return sink;
}

void FileSet::put(const std::string& path, std::string content) {
  const auto sink = create(path);
  sink->append(std::array{arrow::Buffer::FromString(std::move(content))});
  sink->finish();
}

}  // namespace deltaic
