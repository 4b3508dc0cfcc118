#include "ops/manifest.h"

#include <array>
#include <map>
#include <string>

#include "base/fail.h"
#include "protocol/paths.h"

namespace deltaic {

void write_manifests(const Snapshot& snapshot) {
  const std::string root = "_symlink_format_manifest/";
  const TableDefinition& table = snapshot.definition();
  Store& store = *snapshot.store();
  if (table.mapping != ColumnMapping::None)
    fail(ErrorCode::Unsupported,
         "Readers of a manifest would miss the columns of a table with column mapping");
  std::map<std::string, std::string> manifests;
  if (table.partition_columns.empty()) manifests[root + "manifest"];
  snapshot.for_each_file(false, [&](AddFile&& file) {
    if (file.deletion_vector)
      fail(ErrorCode::Unsupported,
           "A manifest would show the deleted rows of {}. First run REORG TABLE … APPLY (PURGE)",
           file.path);
    const std::string place = store.locate(decode_path(file.path));
    manifests[root + partition_folder(table.partition_of(file)) + "manifest"] +=
        (place.starts_with('/') ? "file:" : "") + place + '\n';
  });
  for (const auto& [path, text] : manifests)
    store.put(path, std::array{arrow::Buffer::FromString(text)});
  store.walk(
      root, [](const std::string&) { return true; },
      [&](const std::string& path, const FileInfo&) {
        if (path.ends_with("/manifest") && !manifests.contains(path)) store.remove(path);
      });
}

}  // namespace deltaic
