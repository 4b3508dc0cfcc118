#include "files/text_blocks.h"

#include <arrow/io/compressed.h>
#include <arrow/io/file.h>
#include <arrow/io/transform.h>
#include <arrow/util/compression.h>
#include <iconv.h>

#include <map>

#include "base/fail.h"
#include "base/limits.h"
#include "base/lines.h"
#include "base/text.h"

namespace deltaic {
namespace {

constexpr int64_t kBlockBytes = 2 << 20;
constexpr size_t kLongestRowMegabytes = 256;

/// Appends up to `bytes`, and returns false at the end of the stream.
bool read_more(const InputFile& file, arrow::io::InputStream& stream, size_t bytes,
               Scratch<char>& text) {
  const size_t before = text.size();
  const auto read = stream.Read(static_cast<int64_t>(bytes), text.extend(bytes));
  if (!read.ok())
    fail(ErrorCode::InvalidInput, "Cannot read {}: {}", file.name, read.status().message());
  text.resize(before + *read);
  return std::cmp_equal(*read, bytes);
}

/// Converts to UTF-8. What it cannot convert becomes a byte that is not, to be reported with its
/// line.
arrow::io::TransformInputStream::TransformFunc decoder_for(const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(opened) == -1)
    fail(ErrorCode::InvalidArgument, "'{}' is not an encoding such as windows-1252 or utf-16",
         encoding);
  return [converter = std::shared_ptr<void>(opened, iconv_close),
          rest = std::string()](const BufferPtr& bytes) mutable -> arrow::Result<BufferPtr> {
    rest += view_of(*bytes);
    std::string text(4 * rest.size(), '\0');
    char* in = rest.data();
    char* out = text.data();
    size_t in_left = rest.size();
    size_t out_left = text.size();
    iconv(converter.get(), &in, &in_left, &out, &out_left);
    const bool is_bad = in_left > 0 && (errno != EINVAL || bytes->size() == 0);
    text.resize(text.size() - out_left);
    rest.erase(0, is_bad ? rest.size() : rest.size() - in_left);
    return arrow::Buffer::FromString(is_bad ? text + '\xFF' : text);
  };
}

struct OpenText {
  std::shared_ptr<arrow::io::ReadableFile> stored;
  std::shared_ptr<arrow::io::InputStream> stream;
};

/// Reads the first bytes into `text`, unless they are a byte-order mark.
OpenText open_text(const InputFile& file, Scratch<char>& text) {
  OpenText open{unwrap(arrow::io::ReadableFile::Open(file.path), ErrorCode::Storage)};
  open.stream = open.stored;
  if (file.compression != arrow::Compression::UNCOMPRESSED) {
    struct Decompressing {
      std::unique_ptr<arrow::util::Codec> codec;
      std::shared_ptr<arrow::io::InputStream> stream;
    };
    const auto owner = std::make_shared<Decompressing>(
        Decompressing{unwrap(arrow::util::Codec::Create(file.compression))});
    owner->stream = unwrap(arrow::io::CompressedInputStream::Make(owner->codec.get(), open.stored));
    open.stream = {owner, owner->stream.get()};
  }
  if (!file.encoding.empty())
    open.stream =
        std::make_shared<arrow::io::TransformInputStream>(open.stream, decoder_for(file.encoding));
  read_more(file, *open.stream, kByteOrderMark.size(), text);
  if (std::ranges::equal(text.span(), kByteOrderMark)) text.clear();
  return open;
}

}  // namespace

TextBlocks::TextBlocks(std::vector<InputFile> files, RowsEnd rows_end, const Settings& settings)
    : files_(std::move(files)),
      rows_end_(std::move(rows_end)),
      block_bytes_(std::clamp(settings.memory_limit / 64 / settings.threads, kBlockBytes / 32,
                              kBlockBytes)) {}

std::shared_ptr<TextBlock> TextBlocks::next() {
  if (file_ == files_.size()) return nullptr;
  const InputFile& file = files_[file_];
  auto block = std::make_shared<TextBlock>(TextBlock{.file = file_, .offset = offset_});
  std::ranges::copy(unfinished_row_, block->text.resize(unfinished_row_.size()));
  if (!stream_) {
    const OpenText open = open_text(file, block->text);
    stored_ = open.stored;
    stream_ = open.stream;
  }
  const auto next_step = [&](size_t size) {
    return std::min(std::max(block_bytes_, size), (kLongestRowMegabytes * kMegabyte) - size);
  };
  while (read_more(file, *stream_, next_step(block->text.size()), block->text)) {
    if (const size_t end = rows_end_(file_, block->view()); end > 0) {
      unfinished_row_ = block->view().substr(end);
      block->text.resize(end);
      offset_ += static_cast<int64_t>(end);
      const double share = static_cast<double>(stored_->Tell().ValueOr(0)) /
                           static_cast<double>(std::max<int64_t>(file.size, 1));
      progress_ = (static_cast<double>(file_) + share) / static_cast<double>(files_.size());
      return block;
    }
    if (block->text.size() >= kLongestRowMegabytes * kMegabyte) {
      fail_in(file, offset_,
              fmt::format("the row is longer than {} MB. A quote may be left open",
                          kLongestRowMegabytes));
    }
  }
  ++file_;
  offset_ = 0;
  stream_ = nullptr;
  unfinished_row_.clear();
  return block;
}

ScanTasks block_tasks(const std::shared_ptr<TextBlocks>& blocks, const ParseRows& parse) {
  const auto next = [blocks, parse]() -> BatchIterator {
    auto block = blocks->next();
    if (!block) return {};
    return [block, parse, rest = block->view()]() mutable {
      Batch batch = block ? parse(*block, rest) : nullptr;
      if (rest.empty()) block = nullptr;
      return batch;
    };
  };
  return {next, [blocks] { return blocks->progress(); }};
}

void visit_blocks(const std::shared_ptr<TextBlocks>& blocks,
                  const std::function<void(TextBlock&)>& visit, const Settings& settings) {
  ThreadPool& pool = ThreadPool::with(settings.threads);
  std::mutex mutex;
  size_t handed_out = 0;
  std::map<size_t, std::exception_ptr> failures;
  pool.for_each(pool.size(), [&](size_t) {
    std::unique_lock lock(mutex);
    while (failures.empty()) {
      const size_t number = handed_out++;
      try {
        const auto block = blocks->next();
        if (!block) return;
        lock.unlock();
        check_interrupt();
        visit(*block);
        lock.lock();
      } catch (...) {
        if (!lock.owns_lock()) lock.lock();
        failures[number] = std::current_exception();
      }
    }
  });
  if (!failures.empty()) std::rethrow_exception(failures.begin()->second);
}

TextBlock read_start(const InputFile& file, size_t bytes) {
  TextBlock block;
  read_more(file, *open_text(file, block.text).stream, bytes, block.text);
  return block;
}

void fail_in(const InputFile& file, int64_t offset, std::string_view message) {
  // Lines are counted only now, by reading the text again.
  Scratch<char> text;
  const OpenText open = open_text(file, text);
  int64_t line = 1;
  char previous = '\0';
  for (bool more = true; more && offset > 0; text.clear()) {
    more = read_more(file, *open.stream, kBlockBytes, text);
    for (size_t i = 0; i < text.size() && offset > 0; ++i, --offset) {
      if (text[i] == '\r' || (text[i] == '\n' && previous != '\r')) ++line;
      previous = text[i];
    }
  }
  fail(ErrorCode::InvalidInput, "{}, line {}: {}", file.name, line, message);
}

void require_utf8(const InputFile& file, const TextBlock& block) {
  const auto is_text = [](std::string_view bytes) {
    return is_valid_utf8(bytes) && bytes.find('\0') == std::string_view::npos;
  };
  if (is_text(block.view())) return;
  for (const std::string_view line : Lines(block.view())) {
    if (!is_text(line))
      fail_in(file, block.offset + (line.begin() - block.text.data()),
              fmt::format("the text is not {}. Name its encoding with --encoding, such as "
                          "windows-1252 or utf-16",
                          file.encoding.empty() ? "UTF-8" : file.encoding));
  }
}

}  // namespace deltaic
