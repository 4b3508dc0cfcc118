#include "ops/clone_registry.h"

#include <array>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"
#include "protocol/deletion_vector.h"
#include "protocol/paths.h"
#include "protocol/properties.h"

namespace deltaic {
namespace {

void collect(const Store& source, const Settings& settings, std::set<std::string>& seen,
             std::set<std::string>& used) {
  for (const FolderEntry& entry : source.list(kClonesFolder)) {
    const std::string& name = entry.name;
    const BufferPtr note =
        is_hidden_path(name) ? nullptr : source.read(fmt::format("{}/{}", kClonesFolder, name));
    if (!note || !seen.insert(note->ToString()).second) continue;
    const auto store = source.neighbor(view_of(*note));
    collect(*store, settings, seen, used);
    const SnapshotPtr clone = Snapshot::try_load(store, settings);
    if (!clone) continue;
    const auto use = [&](const auto& file) {
      used.insert(store->locate(decode_path(file.path)));
      if (const auto place = locate(file.deletion_vector)) used.insert(store->locate(place->path));
    };
    const int64_t cutoff = now_millis() - property_number(clone->definition().properties(),
                                                          property::kDeletedFileRetention)
                                              .value_or(0);
    clone->for_each_file(false, use);
    clone->for_each_tombstone([&](RemoveFile&& file) {
      if (file.deletion_timestamp.value_or(cutoff + 1) > cutoff) use(file);
    });
  }
}

}  // namespace

void register_clone(Store& source, const std::string& location) try {
  source.put(fmt::format("{}/{}", kClonesFolder, new_uuid()),
             std::array{arrow::Buffer::FromString(location)});
} catch (const Error& error) {
  if (error.code() != ErrorCode::Forbidden) throw;
}

std::set<std::string> files_of_clones(const Store& source, const Settings& settings) {
  std::set<std::string> seen = {source.locate()};
  std::set<std::string> used;
  collect(source, settings, seen, used);
  return used;
}

}  // namespace deltaic
