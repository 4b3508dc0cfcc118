#include "storage/remote_file.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"

namespace deltaic {
namespace {

constexpr int64_t kWholeFileBytes = 1 << 20;
constexpr int64_t kReadAheadBytes = 256 << 10;
constexpr int64_t kPieceBytes = 4 << 20;
constexpr int kPiecesAhead = 3;

/// Fetching a gap this small is quicker than another request.
constexpr int64_t kLargestGap = 256 << 10;

/// A page's header is read before its length is known, so reads pass a range's end a little.
constexpr int64_t kOverrunBytes = 1 << 10;

BufferPtr fetch(Bucket& bucket, const std::string& key, ByteRange range) {
  const auto found = bucket.get(key, range);
  if (!found) fail(ErrorCode::Corrupt, "{} is gone. It may have been vacuumed", bucket.locate(key));
  if (found->offset > range.offset || found->offset + found->bytes->size() < range.end())
    fail(ErrorCode::Storage, "{} became shorter while it was read", bucket.locate(key));
  return arrow::SliceBuffer(found->bytes, range.offset - found->offset, range.size);
}

}  // namespace

std::shared_ptr<RemoteFile> RemoteFile::open(std::shared_ptr<Bucket> bucket, std::string key,
                                             std::optional<int64_t> size) {
  const bool is_large = size > kWholeFileBytes;
  auto first = bucket->get(key, is_large ? ByteRange{*size - kReadAheadBytes, kReadAheadBytes}
                                         : ByteRange{0, kWholeFileBytes});
  if (!first) return nullptr;
  if (is_large && first->total_size != size) return open(std::move(bucket), std::move(key), {});
  return std::shared_ptr<RemoteFile>(
      new RemoteFile(std::move(bucket), std::move(key), *std::move(first)));
}

RemoteFile::RemoteFile(std::shared_ptr<Bucket> bucket, std::string key, Download first)
    : bucket_(std::move(bucket)),
      key_(std::move(key)),
      size_(first.total_size),
      first_(std::move(first)) {}

void RemoteFile::prefetch(std::vector<ByteRange> ranges) {
  std::ranges::sort(ranges, {}, &ByteRange::offset);
  const std::scoped_lock lock(mutex_);
  for (auto next = ranges.begin(); next != ranges.end();) {
    const int64_t offset = next->offset;
    int64_t end = next->end();
    for (++next; next != ranges.end() && next->offset - end <= kLargestGap &&
                 next->end() - offset <= kPieceBytes;
         ++next)
      end = std::max(end, next->end());
    const int64_t padded = end + kOverrunBytes;
    plan(offset,
         next != ranges.end() && next->offset >= end ? std::min(padded, next->offset) : padded);
  }
}

void RemoteFile::release_before(int64_t offset) {
  const std::scoped_lock lock(mutex_);
  pieces_.erase(pieces_.begin(), first_ending_after(offset));
}

RemoteFile::Pieces::iterator RemoteFile::first_ending_after(int64_t offset) {
  const auto after = pieces_.upper_bound(offset);
  return after != pieces_.begin() && std::prev(after)->second.end > offset ? std::prev(after)
                                                                           : after;
}

/// Covers with pieces those of the bytes that none has yet, and starts the first few.
void RemoteFile::plan(int64_t offset, int64_t end) {
  const int64_t first_end = first_.offset + first_.bytes->size();
  if (offset >= first_.offset) offset = std::max(offset, first_end);
  end = std::min(end, first_end == size_ ? first_.offset : size_);
  for (int count = 0; offset < end;) {
    const auto next = first_ending_after(offset);
    if (next != pieces_.end() && next->first <= offset) {
      offset = next->second.end;
      continue;
    }
    const int64_t room = (next == pieces_.end() ? end : std::min(end, next->first)) - offset;
    const int64_t size = room < kPieceBytes * 3 / 2 ? room : kPieceBytes;
    const auto piece = pieces_.emplace_hint(next, offset, Piece{offset + size, count > 0, {}});
    if (count++ < kPiecesAhead) start(piece);
    offset += size;
  }
}

void RemoteFile::start(Pieces::iterator piece) {
  if (piece->second.bytes) return;
  const ByteRange range{piece->first, piece->second.end - piece->first};
  piece->second.bytes = Pending<BufferPtr>(
      [bucket = bucket_, key = key_, range] { return fetch(*bucket, key, range); });
}

BufferPtr RemoteFile::bytes_at(int64_t offset, int64_t end, bool starts_read) {
  if (const int64_t skipped = offset - first_.offset;
      skipped >= 0 && skipped < first_.bytes->size())
    return arrow::SliceBuffer(first_.bytes, skipped,
                              std::min(end - offset, first_.bytes->size() - skipped));
  std::unique_lock lock(mutex_);
  auto piece = first_ending_after(offset);
  if (piece == pieces_.end() || piece->first > offset) {
    // What is large enough to be worth a request of its own is not kept.
    if (end - offset >= kReadAheadBytes) {
      if (piece != pieces_.end()) end = std::min(end, piece->first);
      lock.unlock();
      return fetch(*bucket_, key_, {offset, end - offset});
    }
    plan(offset, offset + kReadAheadBytes);
    piece = first_ending_after(offset);
  }
  if (starts_read && piece->second.continues && piece != pieces_.begin())
    std::prev(piece)->second.bytes = {};
  auto ahead = piece;
  for (int count = 0;
       count < kPiecesAhead && ahead != pieces_.end() && (count == 0 || ahead->second.continues);
       ++count)
    start(ahead++);
  const auto [first, held] = *piece;
  lock.unlock();
  return arrow::SliceBuffer(held.bytes.get(), offset - first, std::min(end, held.end) - offset);
}

arrow::Result<int64_t> RemoteFile::ReadAt(int64_t position, int64_t count, void* out) try {
  if (position < 0 || count < 0) fail(ErrorCode::Corrupt, "it is truncated");
  count = std::clamp<int64_t>(size_ - position, 0, count);
  for (int64_t done = 0; done < count;) {
    const BufferPtr bytes = bytes_at(position + done, position + count, done == 0);
    std::copy_n(bytes->data(), bytes->size(), static_cast<uint8_t*>(out) + done);
    done += bytes->size();
  }
  return count;
} catch (const Error& error) {
  return to_status(error);
}

arrow::Result<BufferPtr> RemoteFile::ReadAt(int64_t position, int64_t count) {
  const BufferPtr bytes = allocate(std::clamp<int64_t>(count, 0, size_));
  ARROW_ASSIGN_OR_RAISE(const int64_t filled, ReadAt(position, count, bytes->mutable_data()));
  return arrow::SliceBuffer(bytes, 0, filled);
}

}  // namespace deltaic
