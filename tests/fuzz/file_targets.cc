#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/compression.h>

#include <fstream>

#include "base/scratch_folder.h"
#include "files/sources.h"
#include "format/file_reader.h"
#include "format/page_header.h"
#include "format/rle.h"
#include "format/snappy.h"
#include "format/snappy_encoder.h"
#include "targets.h"

namespace deltaic::fuzz {
namespace {

/// A few bytes of Parquet can rightly hold any number of rows.
constexpr int kMostBatches = 20;

const Settings& one_thread() {
  static const Settings kSettings{.threads = 1, .memory_limit = 4 << 20};
  return kSettings;
}

InputFile saved(std::string_view content) {
  static const ScratchFolder kFolder;
  const std::string path = kFolder.path() / "input";
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << content;
  return {.path = path, .name = "input", .size = std::ssize(content)};
}

/// Scans on this thread, touches every value, and returns the number of rows.
int64_t read_rows(const Source& source, const Predicate& filter = {}) {
  const ScanTasks tasks = source.scan({.columns = all_columns(source.schema()),
                                       .filter = filter,
                                       .layout = Layout::Offsets,
                                       .batch_bytes = 4096});
  int64_t rows = 0;
  int batches_left = kMostBatches;
  while (const BatchIterator batches = tasks.next()) {
    while (const Batch batch = batches()) {
      require(batch->Validate().ok(), "a batch is valid Arrow");
      for (int i = 0; i < batch->num_columns(); ++i) {
        if (!is_scalar(source.schema()[i].type.id)) continue;
        for (int64_t row = 0; row < batch->num_rows(); ++row) value_at(*batch->column(i), row);
      }
      rows += batch->num_rows();
      if (--batches_left == 0) return rows;
    }
  }
  return rows;
}

std::span<const uint8_t> with_slack(std::string_view bytes, Scratch<uint8_t>& room) {
  std::ranges::copy(bytes, room.resize(bytes.size()));
  return room.span();
}

bool arrow_decompresses(std::span<const uint8_t> block, std::span<const uint8_t> expected) {
  static const auto kArrow = unwrap(arrow::util::Codec::Create(arrow::Compression::SNAPPY));
  std::vector<uint8_t> bytes(expected.size());
  return kArrow->Decompress(std::ssize(block), block.data(), std::ssize(bytes), bytes.data())
             .ok() &&
         std::ranges::equal(bytes, expected);
}

void snappy_words(std::span<const uint8_t> bytes) {
  if (bytes.size() < sizeof(uint64_t)) return;
  Scratch<uint8_t> block;
  snappy_by_words(bytes, bytes.size() / sizeof(uint64_t), block);
  require(arrow_decompresses(block.span(), bytes), "Arrow's Snappy reads the words back");
}

void snappy_block(std::span<const uint8_t> block) {
  std::span<const uint8_t> rest = block;
  const auto size = static_cast<int64_t>(take_varint(rest));
  if (size == 0 || size > 32 * std::ssize(block)) return;
  Scratch<uint8_t> own;
  own.resize(size);
  if (!snappy_decompress(block, own.span())) return;
  require(arrow_decompresses(block, own.span()), "Arrow's Snappy gives the same bytes");
}

template <class T>
void rle_runs(std::span<const uint8_t> bytes) {
  if (bytes.size() < 2) return;
  const unsigned width = bytes[0];
  const size_t count = 3 * size_t{bytes[1]};
  Scratch<T> values;
  decode_rle(bytes.subspan(2), width, count, values.resize(count));
  Scratch<uint8_t> encoded;
  encode_rle<T>(values.span(), width, encoded);
  Scratch<T> again;
  require(accepts([&] { decode_rle(encoded.span(), width, count, again.resize(count)); }) &&
              std::ranges::equal(values.span(), again.span()),
          "runs read back");
}

}  // namespace

/// A line of options, each a letter, and then the file.
void csv(std::string_view input) {
  const std::string_view letters = take_line(input);
  const auto has = [&](char letter) { return letters.find(letter) != std::string_view::npos; };
  FileOptions options{.header = !has('h')};
  if (has('d')) options.day_first = true;
  if (has('s')) options.skip_rows = 1;
  if (has('b')) options.delimiter = ' ';
  if (has('k')) options.known_types = every_type();
  const SourcePtr source = open_csv({saved(input)}, options, one_thread());
  if (source->schema().empty()) return;
  int64_t rows = 0;
  const bool is_read = accepts([&] { rows = read_rows(*source); });
  // A given type or order of dates may contradict the values.
  require(has('k') || has('d') || is_read, "the values fit the types that were inferred from them");
  require(!is_read || rows == source->estimated_rows(), "both passes see the same rows");
}

void json_lines(std::string_view input) {
  accepts([&] { batch_from_json(input, every_type()); });
  const SourcePtr source = open_json({saved(input)}, {}, one_thread());
  if (!source->schema().empty()) read_rows(*source);
}

void parquet_files(std::string_view input) {
  const InputFile file = saved(input);
  const ColumnChoice choice = [](std::string_view name, auto) { return name.size() % 2 == 0; };
  accepts([&] { ParquetFile(*open_store("/"), file.path, {}, choice); });
  const SourcePtr source = open_parquet({file}, {}, one_thread());
  if (source->schema().empty()) return;
  if (const auto value = parse_value("5", source->schema()[0].type); value && source->can_filter(0))
    accepts([&] { read_rows(*source, Predicate::comparison({0}, Comparison::Greater, *value)); });
  read_rows(*source);
}

/// A letter for the decoder, and then its input.
void page_codecs(std::string_view input) {
  if (input.empty()) return;
  Scratch<uint8_t> room;
  const auto bytes = with_slack(input.substr(1), room);
  if (input[0] == 's') snappy_block(bytes);
  if (input[0] == 'w') snappy_words(bytes);
  if (input[0] == 'l') rle_runs<uint8_t>(bytes);
  if (input[0] == 'i') rle_runs<uint32_t>(bytes);
  if (const auto header = input[0] == 'h' ? parse_page_header(bytes) : std::nullopt)
    require(header->header_size <= std::ssize(bytes), "a header lies within its bytes");
}

}  // namespace deltaic::fuzz
