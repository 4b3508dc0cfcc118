#pragma once

// The log's remaining records, and one description of each record's members, from which its JSON
// and its Parquet form are both derived.

#include <string_view>
#include <tuple>
#include <type_traits>

#include "deltaic/actions.h"

namespace deltaic {

struct RemoveFile {
  std::string path;
  std::optional<int64_t> deletion_timestamp;
  bool data_change = true;
  std::optional<bool> extended_file_metadata;
  std::optional<NullableMap> partition_values;
  std::optional<int64_t> size;
  std::optional<DeletionVector> deletion_vector;
  std::optional<int64_t> base_row_id;
  std::optional<int64_t> default_row_commit_version;
};

/// A file of the change feed.
struct ChangeFile {
  std::string path;
  NullableMap partition_values;
  int64_t size = 0;
  bool data_change = false;
};

constexpr auto kRowTrackingDomain = "delta.rowTracking";

struct DomainMetadata {
  std::string domain;
  std::string configuration;
  bool removed = false;
};

struct Sidecar {
  std::string path;
  int64_t size_in_bytes = 0;
  int64_t modification_time = 0;
};

struct CheckpointMetadata {
  int64_t version = 0;
};

/// The content of a commit, or of a part of a checkpoint.
struct Actions {
  std::optional<std::string> commit_info;  ///< A JSON object.
  std::vector<CheckpointMetadata> checkpoint_metadata;
  std::vector<Protocol> protocols;
  std::vector<Metadata> metadata;
  std::vector<AppTransaction> transactions;
  std::vector<DomainMetadata> domains;
  std::vector<RemoveFile> removes;
  std::vector<AddFile> adds;
  std::vector<Sidecar> sidecars;
  std::vector<ChangeFile> changes;
};

/// The tombstone of a live file.
RemoveFile to_remove(const AddFile& file, int64_t now);

/// Identifies a file together with its deletion vector, however its path is escaped.
std::string file_key(std::string_view path, const std::optional<DeletionVector>& vector);

template <class Owner, class T>
struct Member {
  using Type = T;
  std::string_view name;
  T Owner::* pointer;
  bool required = false;  ///< A record without it is corrupt.
};

template <class Owner, class T>
Member(const char*, T Owner::*) -> Member<Owner, T>;
template <class Owner, class T>
Member(const char*, T Owner::*, bool) -> Member<Owner, T>;

template <class T>
inline constexpr auto kMembers = nullptr;

template <>
inline constexpr auto kMembers<Protocol> = std::tuple{
    Member{"minReaderVersion", &Protocol::min_reader_version, true},
    Member{"minWriterVersion", &Protocol::min_writer_version, true},
    Member{"readerFeatures", &Protocol::reader_features},
    Member{"writerFeatures", &Protocol::writer_features},
};

template <>
inline constexpr auto kMembers<FileFormat> = std::tuple{
    Member{"provider", &FileFormat::provider},
    Member{"options", &FileFormat::options},
};

template <>
inline constexpr auto kMembers<Metadata> = std::tuple{
    Member{"id", &Metadata::id, true},
    Member{"name", &Metadata::name},
    Member{"description", &Metadata::description},
    Member{"format", &Metadata::format},
    Member{"schemaString", &Metadata::schema_json},
    Member{"partitionColumns", &Metadata::partition_columns},
    Member{"configuration", &Metadata::configuration},
    Member{"createdTime", &Metadata::created_time},
};

template <>
inline constexpr auto kMembers<DeletionVector> = std::tuple{
    Member{"storageType", &DeletionVector::storage_type, true},
    Member{"pathOrInlineDv", &DeletionVector::path_or_inline, true},
    Member{"offset", &DeletionVector::offset},
    Member{"sizeInBytes", &DeletionVector::size_in_bytes, true},
    Member{"cardinality", &DeletionVector::cardinality, true},
};

template <>
inline constexpr auto kMembers<AddFile> = std::tuple{
    Member{"path", &AddFile::path, true},
    Member{"partitionValues", &AddFile::partition_values},
    Member{"size", &AddFile::size, true},
    Member{"modificationTime", &AddFile::modification_time},
    Member{"dataChange", &AddFile::data_change},
    Member{"stats", &AddFile::stats},
    Member{"tags", &AddFile::tags},
    Member{"deletionVector", &AddFile::deletion_vector},
    Member{"baseRowId", &AddFile::base_row_id},
    Member{"defaultRowCommitVersion", &AddFile::default_row_commit_version},
    Member{"clusteringProvider", &AddFile::clustering_provider},
};

template <>
inline constexpr auto kMembers<RemoveFile> = std::tuple{
    Member{"path", &RemoveFile::path, true},
    Member{"deletionTimestamp", &RemoveFile::deletion_timestamp},
    Member{"dataChange", &RemoveFile::data_change},
    Member{"extendedFileMetadata", &RemoveFile::extended_file_metadata},
    Member{"partitionValues", &RemoveFile::partition_values},
    Member{"size", &RemoveFile::size},
    Member{"deletionVector", &RemoveFile::deletion_vector},
    Member{"baseRowId", &RemoveFile::base_row_id},
    Member{"defaultRowCommitVersion", &RemoveFile::default_row_commit_version},
};

template <>
inline constexpr auto kMembers<ChangeFile> = std::tuple{
    Member{"path", &ChangeFile::path, true},
    Member{"partitionValues", &ChangeFile::partition_values},
    Member{"size", &ChangeFile::size},
    Member{"dataChange", &ChangeFile::data_change},
};

template <>
inline constexpr auto kMembers<AppTransaction> = std::tuple{
    Member{"appId", &AppTransaction::app_id, true},
    Member{"version", &AppTransaction::version, true},
    Member{"lastUpdated", &AppTransaction::last_updated},
};

template <>
inline constexpr auto kMembers<DomainMetadata> = std::tuple{
    Member{"domain", &DomainMetadata::domain, true},
    Member{"configuration", &DomainMetadata::configuration},
    Member{"removed", &DomainMetadata::removed},
};

template <>
inline constexpr auto kMembers<Sidecar> = std::tuple{
    Member{"path", &Sidecar::path, true},
    Member{"sizeInBytes", &Sidecar::size_in_bytes},
    Member{"modificationTime", &Sidecar::modification_time},
};

template <>
inline constexpr auto kMembers<CheckpointMetadata> = std::tuple{
    Member{"version", &CheckpointMetadata::version},
};

template <>
inline constexpr auto kMembers<Actions> = std::tuple{
    Member{"checkpointMetadata", &Actions::checkpoint_metadata},
    Member{"protocol", &Actions::protocols},
    Member{"metaData", &Actions::metadata},
    Member{"txn", &Actions::transactions},
    Member{"domainMetadata", &Actions::domains},
    Member{"sidecar", &Actions::sidecars},
    Member{"remove", &Actions::removes},
    Member{"cdc", &Actions::changes},
    Member{"add", &Actions::adds},
};

template <class T>
concept Record = !std::is_null_pointer_v<decltype(kMembers<T>)>;

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

template <class T>
concept StringMap = std::same_as<T, Properties> || std::same_as<T, NullableMap>;

/// Calls `visit(member, position)` for each member of a record.
template <Record T, class Visit>
void for_each_member(Visit visit) {
  size_t position = 0;
  std::apply([&](const auto&... member) { (visit(member, position++), ...); }, kMembers<T>);
}

/// Properties have no null values, so one that is null is left out.
inline void put_entry(Properties& map, std::string_view key,
                      std::optional<std::string_view> value) {
  if (value) map.insert_or_assign(std::string(key), *value);
}

inline void put_entry(NullableMap& map, std::string_view key,
                      std::optional<std::string_view> value) {
  map.emplace_back(key, value);
}

}  // namespace deltaic
