#pragma once

#include <atomic>
#include <functional>

#include "base/scratch.h"
#include "data/source.h"
#include "files/input_files.h"

namespace arrow::io {
class InputStream;
class ReadableFile;
}  // namespace arrow::io

namespace deltaic {

/// Whole rows of a text file.
struct TextBlock {
  Scratch<char> text;
  size_t file = 0;     ///< Its number among the inputs.
  int64_t offset = 0;  ///< In the uncompressed text, after any byte-order mark.

  [[nodiscard]] std::string_view view() const { return {text.data(), text.size()}; }
};

/// The length of the whole rows at the start of some text of a file.
using RowsEnd = std::function<size_t(size_t file, std::string_view text)>;

/// Cuts files into blocks that can be parsed in parallel.
class TextBlocks {
 public:
  TextBlocks(std::vector<InputFile> files, RowsEnd rows_end, const Settings& settings);

  /// Null at the end. For one thread at a time.
  std::shared_ptr<TextBlock> next();

  [[nodiscard]] double progress() const { return progress_; }

 private:
  std::vector<InputFile> files_;
  RowsEnd rows_end_;
  size_t block_bytes_;
  size_t file_ = 0;
  std::shared_ptr<arrow::io::ReadableFile> stored_;
  std::shared_ptr<arrow::io::InputStream> stream_;
  int64_t offset_ = 0;
  std::string unfinished_row_;
  std::atomic<double> progress_ = 0;
};

/// Parses the blocks on all cores. If several fail, the first in the text is reported.
void visit_blocks(const std::shared_ptr<TextBlocks>& blocks,
                  const std::function<void(TextBlock&)>& visit, const Settings& settings);

/// Makes a batch of some of the `rest` of a block's text, and removes that from it.
using ParseRows = std::function<Batch(TextBlock& block, std::string_view& rest)>;

/// A task for each block.
ScanTasks block_tasks(const std::shared_ptr<TextBlocks>& blocks, const ParseRows& parse);

/// The first bytes of a file's text, followed by `kSlack`.
TextBlock read_start(const InputFile& file, size_t bytes);

/// Throws an error that names the file, and the line at `offset`.
[[noreturn]] void fail_in(const InputFile& file, int64_t offset, std::string_view message);

void require_utf8(const InputFile& file, const TextBlock& block);

}  // namespace deltaic
