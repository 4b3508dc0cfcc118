#include "connect/offered_table.h"

#include <arrow/io/interfaces.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/fail.h"
#include "catalog/locations.h"
#include "log/commit_range.h"
#include "log/history.h"
#include "protocol/deletion_vector.h"
#include "protocol/paths.h"

namespace deltaic {
namespace {

/// An error that the recipient may see as it is.
class Refusal : public Error {
 public:
  explicit Refusal(const std::string& message) : Error(ErrorCode::Forbidden, message) {}
};

}  // namespace

OfferedTable::OfferedTable(std::string own_name, SharingConfig::Table config,
                           const Settings& settings)
    : name(std::move(own_name)),
      config_(std::move(config)),
      settings_(settings),
      store_(open_location(config_.location, settings)),
      latest_(Snapshot::load(store_, settings)) {}

template <class Work>
auto OfferedTable::guarded(Work work) const try {
  return work();
} catch (const Refusal&) {
  throw;
} catch (const Error& error) {
  const ErrorCode code = error.code();
  if (code != ErrorCode::VersionNotFound && code != ErrorCode::InvalidArgument &&
      code != ErrorCode::SchemaMismatch)
    fail(ErrorCode::Storage, "{}: {}", name, error.what());
  std::string message = error.what();
  const std::string place = store_->locate();
  if (const size_t at = message.find(place); at != std::string::npos)
    message.replace(at, place.size(), name);
  throw Error(code, message);
}

void OfferedTable::require_allowed(const SharingRequest& request) const {
  if (request.is_about_history() && !config_.shares_history)
    throw Refusal(fmt::format("The history of {} is not shared", name));
}

void OfferedTable::require_shared(int64_t number) const {
  if (number < config_.first_version)
    throw Refusal(fmt::format("{} is shared from version {} on", name, config_.first_version));
}

SnapshotPtr OfferedTable::latest() {
  std::unique_lock lock(latest_mutex_);
  SnapshotPtr known = latest_;
  lock.unlock();
  if (!store_->stat(commit_path(known->version() + 1)) && known->is_anchored()) return known;
  known = Snapshot::load(store_, settings_);
  lock.lock();
  return latest_ = known;
}

SnapshotPtr OfferedTable::snapshot(const SharingRequest& request) {
  SnapshotPtr found =
      request.time ? snapshot_at(store_, settings_, *request.time, false) : latest();
  if (request.version && *request.version != found->version())
    found = Snapshot::load(store_, settings_, request.version);
  require_shared(found->version());
  return found;
}

int64_t OfferedTable::version(const SharingRequest& request) {
  return guarded([&] {
    const SnapshotPtr last = latest();
    if (!request.range.first_time) return last->version();
    const int64_t number = version_since(*last, *request.range.first_time);
    if (number > last->version())
      fail(ErrorCode::VersionNotFound, "{} has no commit at or after {}", name,
           *request.range.first_time);
    return std::max(number, config_.first_version);
  });
}

std::string OfferedTable::inner_path(const std::string& path) const {
  const std::string root = store_->locate() + '/';
  const std::string place = store_->locate(path);
  const std::string inner =
      place.starts_with(root)
          ? std::filesystem::path(place.substr(root.size())).lexically_normal().native()
          : "/";
  if (inner.starts_with('/') || inner.starts_with("..") || inner.starts_with(kLogFolder) ||
      inner.find('\0') != std::string::npos)
    throw Refusal(
        fmt::format("{} has files that are not data in its own folder, as a shallow clone does, "
                    "and those are not shared",
                    name));
  return inner;
}

void OfferedTable::add_file(Offer& to, Offer::Item item) const {
  const auto confine = [&](auto& file) {
    if constexpr (requires { file.path; }) file.path = inner_path(decode_path(file.path));
    if constexpr (requires { file.deletion_vector; }) {
      if (!file.deletion_vector) return;
      to.has_deletion_vectors = true;
      if (const auto location = locate(*file.deletion_vector)) {
        file.deletion_vector->storage_type = "p";
        file.deletion_vector->path_or_inline = inner_path(location->path);
      }
    }
  };
  std::visit(confine, item.action);
  to.items.push_back(std::move(item));
}

Offer OfferedTable::offer_commits(const SharingRequest& request) const {
  const CommitRange commits(store_, request.range, settings_);
  require_shared(commits.first_version());
  require_shared(commits.end()->version());
  const bool is_feed = request.kind == SharingRequest::Kind::Changes;
  if (is_feed) commits.require_change_feed();
  Offer result{commits.first_version(), commits.end(), commits.end()};
  if (request.wants_earlier_metadata || request.wants_earlier_protocols)
    result.start = Snapshot::load(store_, settings_, commits.first_version());
  for (size_t i = 0; i < commits.size(); ++i) {
    auto [number, millis, actions] = commits.read(i);
    const auto add_all = [&](auto& kind) {
      for (auto& action : kind) add_file(result, {std::move(action), number, millis});
    };
    if (i > 0 && request.wants_earlier_protocols) add_all(actions.protocols);
    if (i > 0 && result.start != result.end) add_all(actions.metadata);
    if (is_feed && !actions.changes.empty()) {
      add_all(actions.changes);
      continue;
    }
    std::erase_if(actions.adds, [](const AddFile& file) { return !file.data_change; });
    std::erase_if(actions.removes, [](const RemoveFile& file) { return !file.data_change; });
    for (RemoveFile& file : actions.removes) {
      if (!file.size) file.size = store_->stat(decode_path(file.path)).value_or(FileInfo()).size;
    }
    add_all(actions.removes);
    add_all(actions.adds);
  }
  return result;
}

std::shared_ptr<const Offer> OfferedTable::offer(const SharingRequest& request) {
  return guarded([&]() -> std::shared_ptr<const Offer> {
    if (request.is_range()) return std::make_shared<Offer>(offer_commits(request));
    const SnapshotPtr found = snapshot(request);
    const auto result = std::make_shared<Offer>(Offer{found->version(), found, found});
    if (request.kind == SharingRequest::Kind::Metadata) return result;
    const std::scoped_lock lock(files_mutex_);
    if (files_ && files_->end->version() == found->version() &&
        (files_->end == found || files_->end->is_anchored()))
      return files_;
    found->for_each_file(
        true, [&](AddFile&& file) { add_file(*result, {std::move(file), found->version()}); });
    return files_ = result;
  });
}

std::shared_ptr<arrow::io::RandomAccessFile> OfferedTable::open(const std::string& path) const {
  // On a disk, a link can lead out of the folder.
  return guarded([&] {
    return store_->open(store_->is_remote() ? path : inner_path(local_path(store_->locate(path))));
  });
}

}  // namespace deltaic
