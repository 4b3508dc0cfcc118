#include "storage/store.h"

#include <arrow/io/interfaces.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/fail.h"
#include "base/interrupt.h"
#include "protocol/paths.h"
#include "storage/local_store.h"

namespace deltaic {

BufferPtr Store::read(std::string_view path) const {
  const auto file = open(path);
  if (!file) return nullptr;
  return unwrap(file->ReadAt(0, unwrap(file->GetSize(), ErrorCode::Storage)), ErrorCode::Storage);
}

std::string local_path(std::string_view location) {
  if (location.empty() || location.find('\0') != std::string_view::npos) {
    fail(ErrorCode::InvalidArgument, "A path cannot be empty or hold a NUL character");
  }
  std::string path = location.starts_with("file:/") ? decode_path(location) : std::string(location);
  if (const size_t end = path.find("://"); end != std::string::npos && path.find('/') > end) {
    // Only the scheme is shown, since the rest of a URL may hold a secret.
    fail(ErrorCode::Unsupported, "Deltaic works on local files, and cannot reach '{}://' locations",
         path.substr(0, end));
  }
  const char* home = std::getenv("HOME");
  if (path.starts_with("~/") && home != nullptr) path.replace(0, 1, home);
  std::error_code error;
  path = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  if (error) fail(ErrorCode::Storage, "Cannot reach {}: {}", location, error.message());
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

std::shared_ptr<Store> open_store(std::string_view location) {
  return make_local_store(local_path(location));
}

void Store::walk(const std::string& folder, const std::function<bool(const std::string&)>& enter,
                 const std::function<void(const std::string&, const FileInfo&)>& visit) const {
  check_interrupt();
  std::vector<FolderEntry> found = entries(folder);
  if (!folder.empty() && std::ranges::count(found, "_delta_log", &FolderEntry::name) > 0) return;
  std::ranges::sort(found, {}, &FolderEntry::name);
  for (const FolderEntry& entry : found) {
    const std::string path = folder + entry.name;
    if (!entry.is_folder) {
      visit(path, entry.info);
    } else if (enter(path + '/')) {
      walk(path + '/', enter, visit);
    }
  }
}

}  // namespace deltaic
