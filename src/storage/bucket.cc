#include "storage/bucket.h"

#include <fmt/format.h>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "net/exchange.h"

namespace deltaic {

std::optional<Download> Bucket::to_download(const HttpResponse& response,
                                            const std::string& key) const {
  if (response.status == 404) return std::nullopt;
  // Such as "bytes 0-99/1234", or "bytes */1234" for a range that starts past the end.
  const std::string range = response.header("content-range");
  const auto total = parse_number<int64_t>(range.substr(range.rfind('/') + 1));
  if (response.status == 416) return Download{allocate(0), 0, total.value_or(0)};
  if (require(response, "read", key).status != 206)
    return Download{response.body, 0, response.body->size()};
  const size_t first = range.find(' ') + 1;
  const auto offset = parse_number<int64_t>(range.substr(first, range.find('-') - first));
  if (!offset || !total || *offset < 0)
    fail(ErrorCode::Storage, "Cannot read {}: the server gave the range '{}'", locate(key), range);
  return Download{response.body, *offset, *total};
}

std::optional<FileInfo> Bucket::to_info(const HttpResponse& response,
                                        const std::string& key) const {
  if (response.status == 404) return std::nullopt;
  require(response, "examine", key);
  return FileInfo{parse_number<int64_t>(response.header("content-length")).value_or(0),
                  parse_http_date(response.header("last-modified"))};
}

HttpResponse Bucket::require(HttpResponse response, std::string_view verb,
                             std::string_view key) const {
  if (!response.ok()) fail_with(response, fmt::format("{} {}", verb, locate(key)));
  return response;
}

void Bucket::remove_each(std::span<const std::string> keys,
                         const std::function<HttpResponse(const std::string&)>& request) const {
  ThreadPool::for_requests().for_each(keys.size(), [&](size_t i) {
    if (keys[i].ends_with('/')) return;
    if (const HttpResponse response = request(keys[i]); response.status != 404)
      require(response, "remove", keys[i]);
  });
}

std::vector<FolderEntry> ReadOnlyBucket::list(const std::string& folder,
                                              const std::string& /*from*/, bool /*is_deep*/) {
  fail(ErrorCode::Unsupported, "Cannot list {}: tables {} have no listings", locate(folder), kind_);
}

void ReadOnlyBucket::refuse() const {
  fail(ErrorCode::Forbidden, "Cannot write to {}: tables {} are read only", locate(""), kind_);
}

Headers range_header(std::optional<ByteRange> range) {
  if (!range) return {};
  return {{"range", fmt::format("bytes={}-{}", range->offset, range->end() - 1)}};
}

HttpRequest::Kind kind_of(Bucket::Put mode) {
  if (mode == Bucket::Put::Hint) return HttpRequest::Kind::CleanUp;
  return mode == Bucket::Put::IfAbsent ? HttpRequest::Kind::Commit : HttpRequest::Kind::Repeatable;
}

int64_t parse_iso_millis(std::string_view text) {
  return parse_timestamp(text).value_or(ParsedTimestamp()).micros / kMicrosPerMilli;
}

}  // namespace deltaic
