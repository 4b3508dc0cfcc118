#include "ops/clone.h"

#include <arrow/io/interfaces.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"
#include "data/file_scan.h"
#include "data/file_set.h"
#include "format/file_reader.h"
#include "log/transaction.h"
#include "ops/clone_registry.h"
#include "ops/overwrite.h"
#include "ops/restore.h"
#include "protocol/features.h"
#include "protocol/paths.h"
#include "protocol/properties.h"
#include "protocol/schema_change.h"

namespace deltaic {
namespace {

constexpr int64_t kCopiedBytes = 8 << 20;

TableDefinition cloned_definition(const TableDefinition& source, const SnapshotPtr& base,
                                  const WriteOptions& options) {
  Metadata metadata = source.metadata;
  metadata.id = base ? base->definition().metadata.id : new_uuid();
  metadata.name = options.name;
  metadata.created_time = now_millis();
  Properties& properties = metadata.configuration;
  // These speak of the versions of one log.
  for (const char* key : {property::kInCommitTimestampsSince, property::kInCommitTimestampsVersion,
                          property::kProtectedBefore}) {
    properties.erase(key);
    if (base && base->definition().properties().contains(key))
      properties[key] = base->definition().properties().at(key);
  }
  for (const auto& [key, value] : validated_properties(options.properties)) properties[key] = value;
  if (property_text(properties, property::kColumnMapping) !=
          property_text(source.properties(), property::kColumnMapping) ||
      (base && base->definition().mapping != source.mapping)) {
    fail(ErrorCode::InvalidArgument,
         "A clone, and a table that it replaces, must have the source's column mapping");
  }
  if (!base) return define_table(source.protocol, std::move(metadata), source.schema);
  for (const std::string& name : feature_names(source.protocol))
    properties[std::string(property::kFeaturePrefix) + name] = "supported";
  if (base->definition().has_in_commit_timestamps())
    properties[property::kInCommitTimestamps] = "true";
  return define_table(base->definition().protocol, std::move(metadata), source.schema);
}

void point_at_source(const Store& source, AddFile& file) {
  if (const auto missing = missing_part(source, file))
    fail(ErrorCode::Corrupt, "Cannot clone, because {} is gone", source.locate(*missing));
  file.path = absolute_uri(source.locate(decode_path(file.path)));
  if (const auto place = locate(file.deletion_vector)) {
    file.deletion_vector->storage_type = "p";
    file.deletion_vector->path_or_inline = absolute_uri(source.locate(place->path));
  }
}

void copy_from_source(const Store& source, FileSet& files, AddFile& file) {
  const auto bytes = source.open(decode_path(file.path), file.size);
  if (!bytes)
    fail(ErrorCode::Corrupt, "Cannot clone, because {} is gone",
         source.locate(decode_path(file.path)));
  // A log can name any file, and a clone must not carry off what is no table's.
  const ParquetFile proof(source.locate(decode_path(file.path)), bytes);
  const std::string path = fmt::format(
      "{}part-{}.parquet",
      files.table().mapping == ColumnMapping::None ? partition_folder(file.partition_values) : "",
      new_uuid());
  const auto sink = files.create(path);
  for (int64_t done = 0; done < file.size; done += kCopiedBytes) {
    check_interrupt();
    sink->append(std::array{
        unwrap(bytes->ReadAt(done, std::min(kCopiedBytes, file.size - done)), ErrorCode::Storage)});
  }
  const FileInfo info = sink->finish();
  if (info.size != file.size)
    fail(ErrorCode::Corrupt, "Cannot clone {}, which is truncated",
         source.locate(decode_path(file.path)));
  file.path = encode_path(path);
  file.modification_time = info.modified_millis;
  if (!locate(file.deletion_vector)) return;
  std::string content;
  file.deletion_vector =
      load_deleted_rows(source, *file.deletion_vector)->store(new_vector_file(), content);
  files.put(locate(*file.deletion_vector)->path, std::move(content));
}

}  // namespace

WriteResult clone_table(const Snapshot& source, const std::shared_ptr<Store>& store,
                        const SnapshotPtr& base, bool shallow, const WriteOptions& options) {
  if (base && options.mode == SaveMode::Ignore) return {.version = base->version()};
  if (base && options.mode != SaveMode::Overwrite)
    fail(ErrorCode::TableExists, "A table already exists at {}", store->locate());
  if (store->locate() == source.store()->locate())
    fail(ErrorCode::InvalidArgument, "A table cannot be its own clone. Use RESTORE");
  Transaction transaction(store, base, source.settings(), options.commit);
  transaction.set_definition(cloned_definition(source.definition(), base, options));
  overwrite_everything(base, transaction);
  transaction.may_repeat_files();
  auto domains = source.markers().domains;
  for (const auto& [name, domain] : base ? base->markers().domains : decltype(domains)())
    domains.try_emplace(name, DomainMetadata{name, domain.configuration, true});
  for (const auto& [name, domain] : domains) {
    if (name != kRowTrackingDomain) transaction.set_domain(domain);
  }
  if (shallow) {
    // This throws if the clone could not reach the source's files.
    std::ignore = store->neighbor(source.store()->locate());
    register_clone(*source.store(), store->locate());
  }

  std::vector<AddFile> cloned;
  source.for_each_file(true, [&](AddFile&& file) { cloned.push_back(std::move(file)); });
  const TableDefinition table = transaction.definition();
  FileSet files(store, table, {});
  (shallow ? source.store()->pool(source.settings().threads)
           : ThreadPool::with(source.settings().threads))
      .for_each(cloned.size(), [&](size_t i) {
        shallow ? point_at_source(*source.store(), cloned[i])
                : copy_from_source(*source.store(), files, cloned[i]);
      });
  for (AddFile& file : cloned) {
    file.data_change = true;
    if (file.base_row_id) file.default_row_commit_version = base ? base->version() + 1 : 0;
    transaction.add(std::move(file));
  }
  const Operation operation{"CLONE",
                            {{"source", source.store()->locate()},
                             {"sourceVersion", std::to_string(source.version())},
                             {"isShallow", shallow ? "true" : "false"}},
                            {{"sourceNumOfFiles", std::ssize(cloned)},
                             {"numCopiedFiles", shallow ? 0 : std::ssize(cloned)},
                             {"numRemovedFiles", transaction.removed_count()}}};
  const CommitOutcome outcome =
      transaction.commit(operation, [&](bool needed) { files.keep(needed); });
  return {outcome.version, outcome.committed, 0, std::ssize(cloned), transaction.removed_count()};
}

}  // namespace deltaic
