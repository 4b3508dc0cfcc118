#include "catalog/shared_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"

namespace deltaic {
namespace {

/// The URLs of older answers are asked for again if they are needed.
constexpr size_t kAnswersKept = 16;
constexpr int kMostRenewals = 2;

/// Stores differ in how they say that a URL has expired.
bool may_be_expired(const HttpResponse& response) {
  return response.status == 400 || response.status == 401 || response.status == 403;
}

}  // namespace

SharingAnswer SharedFiles::files_at(int64_t version) const {
  if (client.latest_version() == version) {
    if (SharingAnswer latest = client.files({}); latest.version == version) return latest;
  }
  return client.files({{"version", std::to_string(version)}});
}

void SharedFiles::adopt(SharingAnswer& answer, std::optional<int64_t> last) {
  const std::string folder =
      last ? fmt::format("{}-{}", answer.version, *last) : std::to_string(answer.version);
  const auto move_in = [&](auto& files) {
    for (auto& file : files) {
      file.path.insert(0, folder + '/');
      if constexpr (requires { file.deletion_vector; }) {
        if (auto& vector = file.deletion_vector; vector && vector->storage_type != "i") {
          vector->storage_type = "p";
          vector->path_or_inline.insert(0, folder + '/');
        }
      }
    }
  };
  for (auto& [version, entry] : answer.entries) {
    move_in(entry.actions.adds);
    move_in(entry.actions.removes);
    move_in(entry.actions.changes);
  }
  const std::scoped_lock lock(mutex_);
  keep(folder, answer);
}

SharedFiles::LinksPtr SharedFiles::keep(const std::string& folder, SharingAnswer& answer) {
  std::erase_if(recent_, [&](const LinksPtr& links) { return links->folder == folder; });
  if (recent_.size() == kAnswersKept) recent_.pop_front();
  return recent_.emplace_back(
      std::make_shared<Links>(Links{folder, std::move(answer.links), answer.refresh_token}));
}

SharingAnswer SharedFiles::ask_again(const std::string& folder, const LinksPtr& stale) const {
  if (const size_t dash = folder.find('-'); dash != std::string::npos)
    return client.changes(
        {{"startingVersion", folder.substr(0, dash)}, {"endingVersion", folder.substr(dash + 1)}});
  if (stale && !stale->refresh_token.empty()) {
    try {
      return client.files({{"refreshToken", to_json_string(stale->refresh_token)}});
    } catch (const Error& error) {
      // The token expires too, and there is another way to ask.
      if (error.code() == ErrorCode::Cancelled) throw;
    }
  }
  return files_at(parse_number<int64_t>(folder).value_or(-1));
}

SharedFiles::LinksPtr SharedFiles::links_of(const std::string& folder, const LinksPtr& stale) {
  // Held over the request, so that many readers of expired URLs cause only one.
  const std::scoped_lock lock(mutex_);
  const auto kept = std::ranges::find(recent_, folder, &Links::folder);
  if (kept != recent_.end() && *kept != stale) return *kept;
  SharingAnswer answer = ask_again(folder, stale);
  return keep(folder, answer);
}

std::optional<Download> SharedFiles::get(const std::string& key, std::optional<ByteRange> range) {
  const size_t slash = key.find('/');
  if (slash == std::string::npos || !is_digit(key[0])) return std::nullopt;
  LinksPtr links;
  for (int renewals = 0;; ++renewals) {
    links = links_of(key.substr(0, slash), links);
    const auto link = links->by_id.find(key.substr(slash + 1));
    if (link == links->by_id.end()) return std::nullopt;
    // The token is for the server alone.
    const HttpResponse response =
        send({.url = link->second, .headers = range_header(range), .follows_redirects = true},
             client.http());
    if (!may_be_expired(response) || renewals == kMostRenewals) return to_download(response, key);
  }
}

std::optional<FileInfo> SharedFiles::stat(const std::string& key) {
  // A URL is signed for GET, and not for HEAD.
  const auto start = get(key, ByteRange{0, 1});
  return start ? std::optional(FileInfo{start->total_size}) : std::nullopt;
}

}  // namespace deltaic
