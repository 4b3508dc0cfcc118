#include "base/scratch_folder.h"

#include <sys/stat.h>

#include <cstdlib>

#include "base/fail.h"
#include "base/text.h"

namespace deltaic {

std::filesystem::path ScratchFolder::new_path() {
  const char* parent = std::getenv("TMPDIR");
  return std::filesystem::path(parent != nullptr && *parent != '\0' ? parent : "/tmp") /
         ("deltaic-" + new_uuid());
}

ScratchFolder::ScratchFolder(std::filesystem::path path) : path_(std::move(path)) {
  if (mkdir(path_.c_str(), S_IRWXU) != 0) {
    fail(ErrorCode::Storage, "Cannot make the temporary folder {}: {}. Set TMPDIR", path_.string(),
         std::generic_category().message(errno));
  }
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  if (!process_.forked()) std::filesystem::remove_all(path_, ignored);
}

}  // namespace deltaic
