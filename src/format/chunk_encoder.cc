#include "format/chunk_encoder.h"

#include <arrow/record_batch.h>
#include <parquet/types.h>

#include "format/dictionary.h"
#include "format/page_compressor.h"

namespace deltaic {
namespace {

/// Rows are added to a page in steps of this many, to look at its size in between.
constexpr size_t kRowsPerStep = 2048;

/// The number of values after which a dictionary is first judged.
constexpr size_t kSampleSize = 4096;

template <class Values>
class ChunkEncoder {
 public:
  ChunkEncoder(const FileLayout& layout, const Leaf& leaf, size_t total_rows)
      : options_(layout.options()),
        leaf_(leaf),
        total_rows_(total_rows),
        shredder_(leaf),
        values_(leaf.type()),
        dictionary_(leaf.type()),
        compressor_(layout),
        use_dictionary_(!Values::kIsBoolean && options_.dictionary_bytes > 0) {}

  void add(const ColumnSlice& slice) {
    const auto page_rows = static_cast<size_t>(options_.page_rows);
    for (size_t done = 0; done < slice.rows.count;) {
      const size_t count = std::min({slice.rows.count - done, page_rows - rows_in_page_, step_});
      const size_t before = values_.plain_bytes();
      values_.gather(shredder_.add(*slice.column, slice.rows.slice(done, count)));
      // Wide rows get shorter steps, so that a page overshoots its size by little.
      const size_t row_bytes = ((values_.plain_bytes() - before) / count) + 1;
      step_ = std::clamp<size_t>(options_.page_bytes / 4 / row_bytes, 1,
                                 std::min(8 * step_, kRowsPerStep));
      done += count;
      rows_in_page_ += count;
      if (rows_in_page_ == page_rows ||
          std::cmp_greater_equal(values_.plain_bytes(), options_.page_bytes)) {
        flush_page();
      }
    }
  }

  EncodedChunk finish() && {
    if (rows_in_page_ > 0) flush_page();
    if (std::ranges::count(chunk_.pages, parquet::Encoding::RLE_DICTIONARY,
                           &EncodedPage::encoding) > 0) {
      body_.clear();
      require_text(dictionary_.entries());
      dictionary_.entries().encode_plain(body_);
      chunk_.dictionary_page =
          seal(PageHeader::kDictionary, dictionary_.entries().size(), parquet::Encoding::PLAIN);
    }
    return std::move(chunk_);
  }

 private:
  void flush_page() {
    const size_t levels = shredder_.level_count();
    EncodedPage page{.first_row = static_cast<int64_t>(rows_done_)};
    rows_done_ += std::exchange(rows_in_page_, 0);
    values_done_ += values_.size();
    body_.clear();
    shredder_.flush(body_);
    const bool uses_dictionary = use_dictionary_ && values_.size() > 0 && number_values();
    page.encoding = uses_dictionary ? parquet::Encoding::RLE_DICTIONARY : parquet::Encoding::PLAIN;
    if (uses_dictionary) {
      const unsigned width = std::bit_width(std::max<size_t>(dictionary_.entries().size() - 1, 1));
      body_.push_back(static_cast<uint8_t>(width));
      encode_rle<uint32_t>(numbers_.span(), width, body_);
    } else {
      require_text(values_);
      values_.encode_plain(body_);
    }
    page.statistics = page_bounds(uses_dictionary);
    page.statistics.null_count = static_cast<int64_t>(levels - values_.size());
    page.bytes = seal(PageHeader::kData, levels, page.encoding);
    chunk_.level_count += static_cast<int64_t>(levels);
    chunk_.statistics.merge(page.statistics);
    chunk_.pages.push_back(std::move(page));
    values_.clear();
  }

  /// Looks the page's values up. Returns false if the dictionary is dropped before its first use.
  bool number_values() {
    const size_t count = values_.size();
    const bool first_use = dictionary_.entries().size() == 0;
    const size_t sample = first_use ? std::min(count, kSampleSize) : 0;
    const auto max_bytes = static_cast<size_t>(options_.dictionary_bytes);
    numbers_.clear();
    dictionary_.number(values_, 0, sample, numbers_.resize(count));
    if (first_use && !dictionary_.pays(values_done_ * total_rows_ / rows_done_, max_bytes)) {
      use_dictionary_ = false;
      return false;
    }
    dictionary_.number(values_, sample, count, numbers_.data());
    use_dictionary_ = dictionary_.entries().plain_bytes() < max_bytes;
    return true;
  }

  ColumnStatistics page_bounds(bool numbered) {
    const Values& entries = dictionary_.entries();
    if (!std::same_as<Values, StringValues> || !numbered || entries.size() > values_.size() / 4) {
      return values_.bounds();
    }
    // Each distinct string is compared once.
    std::vector<uint8_t> occurs(entries.size());
    for (const uint32_t number : numbers_.span()) occurs[number] = 1;
    Values distinct(leaf_.type());
    for (size_t number = 0; number < occurs.size(); ++number) {
      if (occurs[number] != 0) distinct.push_back(entries[number]);
    }
    return distinct.bounds();
  }

  /// Arrow does not check strings, and other readers refuse a file with a bad one.
  void require_text(const Values& values) const {
    if constexpr (std::same_as<Values, StringValues>) {
      if (leaf_.type().id != TypeId::String || values.is_utf8()) return;
      fail(ErrorCode::SchemaMismatch, "Column '{}' has a string that is not UTF-8", leaf_.name);
    }
  }

  BufferPtr seal(PageHeader::Type type, size_t count, int32_t encoding) {
    PageHeader header{
        .type = type, .value_count = static_cast<int32_t>(count), .encoding = encoding};
    const bool has_words = std::same_as<typename Values::Item, int64_t> &&
                           type == PageHeader::kData && encoding == parquet::Encoding::PLAIN;
    BufferPtr bytes = compressor_.seal(header, body_.span(), has_words ? values_.size() : 0);
    chunk_.uncompressed_bytes += int64_t{header.header_size} + header.uncompressed_size;
    return bytes;
  }

  const ParquetOptions& options_;
  const Leaf& leaf_;
  size_t total_rows_;
  Shredder shredder_;
  Values values_;
  Dictionary<Values> dictionary_;
  PageCompressor compressor_;
  bool use_dictionary_;
  Scratch<uint32_t> numbers_;
  Scratch<uint8_t> body_;
  size_t step_ = 32;
  size_t rows_in_page_ = 0;
  size_t rows_done_ = 0;
  size_t values_done_ = 0;
  EncodedChunk chunk_;
};

template <class Values>
EncodedChunk encode(const FileLayout& layout, const Leaf& leaf,
                    std::span<const ColumnSlice> slices) {
  size_t rows = 0;
  for (const ColumnSlice& slice : slices) rows += slice.rows.count;
  ChunkEncoder<Values> encoder(layout, leaf, rows);
  for (const ColumnSlice& slice : slices) encoder.add(slice);
  return std::move(encoder).finish();
}

auto encoder_for(const DataType& type) {
  switch (type.id) {
    case TypeId::Boolean:
      return encode<FixedValues<bool, uint8_t>>;
    case TypeId::Byte:
      return encode<FixedValues<int8_t, int32_t>>;
    case TypeId::Short:
      return encode<FixedValues<int16_t, int32_t>>;
    case TypeId::Integer:
    case TypeId::Date:
      return encode<FixedValues<int32_t, int32_t>>;
    case TypeId::Float:
      return encode<FixedValues<float, int32_t>>;
    case TypeId::Double:
      return encode<FixedValues<double, int64_t>>;
    case TypeId::String:
    case TypeId::Binary:
      return encode<StringValues>;
    case TypeId::Decimal:
      if (stored_decimal_bytes(type.precision) == 4) return encode<FixedValues<Int128, int32_t>>;
      if (stored_decimal_bytes(type.precision) == 8) return encode<FixedValues<Int128, int64_t>>;
      return encode<FixedValues<Int128, Int128>>;
    default:
      return encode<FixedValues<int64_t, int64_t>>;
  }
}

}  // namespace

EncodedChunk encode_chunk(const FileLayout& layout, const Leaf& leaf,
                          std::span<const ColumnSlice> slices) {
  EncodedChunk chunk = encoder_for(leaf.type())(layout, leaf, slices);
  // Arrow does not hold a decimal to its precision.
  for (const auto& bound : {chunk.statistics.min, chunk.statistics.max}) {
    if (leaf.type().id == TypeId::Decimal && bound &&
        !fits(std::get<Int128>(*bound), leaf.type())) {
      fail(ErrorCode::SchemaMismatch, "Column '{}' has a value that does not fit {}", leaf.name,
           to_string(leaf.type()));
    }
  }
  return chunk;
}

}  // namespace deltaic
