#include "catalog/shared_store.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/calendar.h"
#include "base/fail.h"
#include "catalog/shared_files.h"
#include "log/history.h"
#include "storage/remote_file.h"

namespace deltaic {
namespace {

std::string protocol_time(std::string_view time) {
  return format_timestamp(parse_time(time), 'T', Fraction::Shortest) + 'Z';
}

class SharedStore final : public Store, public ServedLog {
 public:
  SharedStore(std::string address, SharingClient client)
      : address_(std::move(address)), files_(std::make_shared<SharedFiles>(std::move(client))) {}

  [[nodiscard]] int64_t latest_version() const override { return files_->client.latest_version(); }

  [[nodiscard]] Entry state(std::optional<int64_t> version) const override {
    return whole(version ? files_->files_at(*version) : files_->client.files({}));
  }

  [[nodiscard]] Entry state_at(std::string_view time) const override {
    return whole(files_->client.files({{"timestamp", to_json_string(protocol_time(time))}}));
  }

  [[nodiscard]] std::vector<Entry> changes(const FeedRange& range) const override {
    const int64_t latest = latest_version();
    if (range.allow_later && range.first_version > latest)
      return {{latest, 0, files_->client.definition().definition}};
    Fields query;
    query.push_back(range.first_time
                        ? Fields::value_type("startingTimestamp", protocol_time(*range.first_time))
                        : Fields::value_type("startingVersion",
                                             std::to_string(range.first_version.value_or(0))));
    query.push_back(range.last_time
                        ? Fields::value_type("endingTimestamp", protocol_time(*range.last_time))
                        : Fields::value_type("endingVersion",
                                             std::to_string(std::min(
                                                 range.last_version.value_or(latest), latest))));
    SharingAnswer answer = files_->client.changes(query);
    if (answer.entries.contains(-1))
      fail(ErrorCode::Corrupt, "The server of {} gave changes without their version", locate({}));
    const int64_t last = answer.entries.empty() ? answer.version : answer.entries.rbegin()->first;
    files_->adopt(answer, last);
    std::vector<Entry> commits;
    for (auto& [version, entry] : answer.entries) commits.push_back(std::move(entry));
    commits.push_back({last, 0, std::move(answer.definition)});
    return commits;
  }

  [[nodiscard]] std::string locate(std::string_view path) const override {
    return files_->locate(path);
  }
  [[nodiscard]] std::string address() const override {
    return address_.empty() ? locate({}) : address_;
  }
  [[nodiscard]] bool is_remote() const override { return true; }

  [[nodiscard]] std::shared_ptr<Store> neighbor(std::string_view /*location*/) const override {
    fail_to("reach other tables");
  }
  [[nodiscard]] std::vector<FolderEntry> list(std::string_view /*folder*/,
                                              std::string_view /*from*/) const override {
    fail_to("list its commits or files");
  }
  [[nodiscard]] Lister lister(std::string_view /*top*/) const override {
    fail_to("list its files");
  }

  [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const override {
    return files_->stat(std::string(path));
  }

  [[nodiscard]] std::shared_ptr<arrow::io::RandomAccessFile> open(
      std::string_view path, std::optional<int64_t> size) const override {
    return RemoteFile::open(files_, std::string(path), size);
  }

  void expect_write() override { files_->refuse(); }
  std::unique_ptr<FileSink> create(std::string_view /*path*/) override { files_->refuse(); }
  bool put_if_absent(std::string_view /*path*/, std::span<const BufferPtr> /*parts*/) override {
    files_->refuse();
  }
  void put(std::string_view /*path*/, std::span<const BufferPtr> /*parts*/) override {
    files_->refuse();
  }
  void remove(std::string_view /*path*/) override { files_->refuse(); }

 private:
  [[noreturn]] void fail_to(std::string_view action) const {
    fail(ErrorCode::Unsupported, "{} is shared, and Delta Sharing has no way to {}", locate({}),
         action);
  }

  [[nodiscard]] Entry whole(SharingAnswer answer) const {
    files_->adopt(answer);
    Entry state{answer.version, 0, std::move(answer.definition)};
    for (auto& [version, entry] : answer.entries)
      std::ranges::move(entry.actions.adds, std::back_inserter(state.actions.adds));
    return state;
  }

  std::string address_;  ///< Of a remote profile, whose URL may hold secrets.
  std::shared_ptr<SharedFiles> files_;
};

}  // namespace

bool is_shared_location(std::string_view location) {
  const size_t mark = location.rfind('#');
  if (mark == std::string_view::npos || location.find('/', mark) != std::string_view::npos)
    return false;
  const std::string_view profile = location.substr(0, mark);
  if (is_remote_url(profile)) return profile.substr(0, profile.find('?')).ends_with(".share");
  std::error_code ignored;
  return !profile.empty() && !std::filesystem::is_directory(local_path(location), ignored) &&
         (profile.ends_with(".share") ||
          std::filesystem::is_regular_file(local_path(profile), ignored));
}

std::shared_ptr<Store> open_shared_store(std::string_view location, const Settings& settings) {
  const size_t mark = location.rfind('#');
  return std::make_shared<SharedStore>(
      is_remote_url(location) ? std::string(location) : "",
      SharingClient(SharingProfile(std::string(location.substr(0, mark)), settings),
                    location.substr(mark + 1)));
}

}  // namespace deltaic
