#include "storage/store.h"

#include <arrow/io/interfaces.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/fail.h"
#include "base/interrupt.h"
#include "base/thread_pool.h"
#include "protocol/paths.h"
#include "storage/local_store.h"
#include "storage/remote_store.h"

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
  if (is_remote_url(path))
    fail(ErrorCode::Unsupported,
         "A local table cannot share files with {}, which is on another store", path);
  const char* home = std::getenv("HOME");
  if (path.starts_with("~/") && home != nullptr) path.replace(0, 1, home);
  std::error_code error;
  path = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  if (error) fail(ErrorCode::Storage, "Cannot reach {}: {}", location, error.message());
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

std::shared_ptr<Store> open_store(std::string_view location, const Settings& settings) {
  require_known_options(settings.storage);
  if (is_remote_url(location)) return make_remote_store(location, settings.storage);
  return make_local_store(local_path(location));
}

void Store::remove_all(const std::vector<std::string>& paths, int threads) {
  // Threads that remove from one local folder wait for each other, so each takes a long run.
  const size_t run = is_remote() ? 1 : (paths.size() / threads / 8) + 1;
  pool(threads).for_each((paths.size() + run - 1) / run, [&](size_t turn) {
    for (size_t i = turn * run; i < std::min((turn + 1) * run, paths.size()); ++i) {
      if (threads > 1) check_interrupt();
      remove(paths[i]);
    }
  });
}

ThreadPool& Store::pool(int threads) const {
  return is_remote() ? ThreadPool::for_requests() : ThreadPool::with(threads);
}

void Store::require_upkeep(std::string_view operation) const {
  if (catalog_demands())
    fail(ErrorCode::Forbidden, "The catalog that manages {} does not permit {}", locate(),
         operation);
}

void Store::walk(const std::string& folder, const std::function<bool(const std::string&)>& enter,
                 const std::function<void(const std::string&, const FileInfo&)>& visit) const {
  const Lister entries = lister(folder);
  const std::function<void(const std::string&)> descend = [&](const std::string& current) {
    check_interrupt();
    std::vector<FolderEntry> found = entries(current);
    if (!current.empty() && std::ranges::count(found, "_delta_log", &FolderEntry::name) > 0) return;
    std::ranges::sort(found, {}, &FolderEntry::name);
    for (const FolderEntry& entry : found) {
      const std::string path = current + entry.name;
      if (!entry.is_folder) {
        visit(path, entry.info.value_or(FileInfo()));
      } else if (enter(path + '/')) {
        descend(path + '/');
      }
    }
  };
  descend(folder);
}

}  // namespace deltaic
