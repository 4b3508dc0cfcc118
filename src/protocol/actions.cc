#include "protocol/actions.h"

#include "protocol/paths.h"

namespace deltaic {

RemoveFile to_remove(const AddFile& file, int64_t now) {
  return {.path = file.path,
          .deletion_timestamp = now,
          .extended_file_metadata = true,
          .partition_values = file.partition_values,
          .size = file.size,
          .deletion_vector = file.deletion_vector,
          .base_row_id = file.base_row_id,
          .default_row_commit_version = file.default_row_commit_version};
}

std::string file_key(std::string_view path, const std::optional<DeletionVector>& vector) {
  std::string key = decode_path(path);
  if (vector) {
    key += '\0' + vector->storage_type + vector->path_or_inline;
    if (vector->offset) key += '@' + std::to_string(*vector->offset);
  }
  return key;
}

}  // namespace deltaic
