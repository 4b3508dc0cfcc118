#include "format/flat_reader.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include "base/fail.h"
#include "base/vectorize.h"
#include "format/page_gather.h"
#include "format/page_source.h"
#include "format/plain_decoder.h"
#include "format/rle.h"

namespace deltaic {
namespace {

using parquet::Encoding;
using View = arrow::BinaryViewType::c_type;
using Bytes = std::span<const uint8_t>;

constexpr int32_t kDictionaryBuffer = 0;

/// A page is decoded whole, and a few bytes of runs can hold all of a chunk's rows.
constexpr int64_t kMostChunkRows = 1 << 26;

template <class T>
DELTAIC_VECTORIZED T highest(std::span<const T> values) {
  T result = 0;
  for (const T value : values) result = std::max(result, value);
  return result;
}

DELTAIC_VECTORIZED void mark_equal(Bytes levels, uint8_t wanted, uint8_t* __restrict flags) {
  for (size_t i = 0; i < levels.size(); ++i) flags[i] = levels[i] == wanted ? 1 : 0;
}

void decode_levels(Bytes encoded, unsigned most, size_t count, Scratch<uint8_t>& levels) {
  levels.clear();
  if (most == 0) return void(std::fill_n(levels.resize(count), count, 0));
  decode_rle(encoded, std::bit_width(most), count, levels.resize(count));
  if (highest<uint8_t>(levels.span()) > most)
    fail(ErrorCode::Corrupt, "a page has levels that its column lacks");
}

Bytes take_prefixed(Bytes& bytes) {
  if (bytes.size() < 4 || load<uint32_t>(bytes.data()) > bytes.size() - 4) {
    fail(ErrorCode::Corrupt, "a page ends before its levels");
  }
  const Bytes content = bytes.subspan(4, load<uint32_t>(bytes.data()));
  bytes = bytes.subspan(4 + content.size());
  return content;
}

BufferPtr to_bitmap(const uint8_t* flags, int64_t count) {
  BufferPtr bitmap = allocate(arrow::bit_util::BytesForBits(count));
  pack_bits(flags, count, bitmap->mutable_data());
  return bitmap;
}

/// Copies the long strings into one buffer of their own, so that a few rows do not pin whole pages.
void compact(std::span<View> views, arrow::BufferVector& buffers) {
  int64_t total = 0;
  for (const View& view : views) total += view.is_inline() ? 0 : view.size();
  if (total > std::numeric_limits<int32_t>::max()) return;
  BufferPtr own = allocate(total);
  int32_t offset = 0;
  for (View& view : views) {
    if (view.is_inline()) continue;
    std::memcpy(own->mutable_data() + offset,
                buffers[view.ref.buffer_index]->data() + view.ref.offset, view.size());
    view.ref.buffer_index = 0;
    view.ref.offset = offset;
    offset += view.size();
  }
  buffers = {std::move(own)};
}

class FlatReader final : public LeafReader {
 public:
  FlatReader(PageSource pages, int64_t rows, PlainDecoder decoder, ArrowType type,
             const parquet::ColumnDescriptor& column, bool keeps_dictionary)
      : pages_(std::move(pages)),
        rows_(rows),
        decoder_(decoder),
        type_(std::move(type)),
        most_repetition_(column.max_repetition_level()),
        most_definition_(column.max_definition_level()),
        is_nested_(most_repetition_ > 0 || column.schema_node()->parent()->parent() != nullptr),
        keeps_dictionary_(keeps_dictionary),
        has_views_(!keeps_dictionary && arrow::is_binary_view_like(type_->id())) {}

  ArrayPtr read(const RowSelection& rows) override {
    const int64_t size = rows.size();
    const size_t width = keeps_dictionary_ ? sizeof(uint32_t) : decoder_.width();
    BufferPtr values = allocate(size * static_cast<int64_t>(width));
    string_buffers_.assign(1, nullptr);
    batch_validity_.clear();
    for (int64_t done = 0; done < size;) {
      const PageRows part = seek(rows, done);
      uint8_t* out = values->mutable_data() + (done * width);
      gather(content_, width, part, out);
      if (has_views_) attach_strings({reinterpret_cast<View*>(out), part.count});
      if (!validity_.empty()) {
        if (batch_validity_.empty()) std::fill_n(batch_validity_.resize(size), size, 1);
        gather({validity_.data()}, 1, part, &batch_validity_[done]);
      }
      done += static_cast<int64_t>(part.count);
    }
    return finish(std::move(values), rows);
  }

  PageLevels levels_from(int64_t entry) override {
    if (entry >= rows_) return {};
    const auto first = static_cast<size_t>(seek({entry, 1}, 0).first);
    return {repetition_.span().subspan(first), definition_.span().subspan(first)};
  }

 private:
  /// Decodes the page of the selection's row number `done`, and returns its share of the rows.
  PageRows seek(const RowSelection& rows, int64_t done) {
    const int64_t row = rows.first + (rows.picked ? (*rows.picked)[done] : done);
    while (row >= page_end_) {
      const Page page = pages_.next();
      if (page.header.type == PageHeader::kDictionary) {
        if (dictionary_page_) fail(ErrorCode::Corrupt, "a column has two dictionaries");
        dictionary_page_ = page;
      } else if (page.header.type == PageHeader::kData || page.header.type == PageHeader::kDataV2) {
        page_first_ = page_end_;
        page_end_ += page.header.value_count;
        if (page_end_ > rows_) fail(ErrorCode::Corrupt, "a page has more rows than its column");
        if (row < page_end_) decode(page);
      }
    }
    const int64_t end = std::min(page_end_ - rows.first, rows.count);
    if (!rows.picked) return {row - page_first_, static_cast<size_t>(end - done), nullptr};
    const auto rest = rows.picked->subspan(done);
    return {rows.first - page_first_,
            static_cast<size_t>(std::ranges::lower_bound(rest, end) - rest.begin()), rest.data()};
  }

  void decode(const Page& page) {
    body_ = nullptr;
    body_ = pages_.load(page);
    Bytes bytes = body_->span_as<uint8_t>();
    const size_t present = decode_validity(page.header, bytes);
    const auto encoding = static_cast<Encoding::type>(page.header.encoding);
    from_dictionary_ =
        encoding == Encoding::RLE_DICTIONARY || encoding == Encoding::PLAIN_DICTIONARY;
    body_index_ = static_cast<int32_t>(string_buffers_.size());
    content_ = {.presence = validity_.empty() ? nullptr : &presence_};
    if (present == 0) {
      static constexpr std::array<uint8_t, sizeof(View)> kZeros{};
      from_dictionary_ = false;
      content_.values = kZeros.data();
    } else if (from_dictionary_) {
      decode_indexes(bytes, present);
    } else if (encoding == Encoding::PLAIN && !keeps_dictionary_) {
      // Writers do not go back to a dictionary that they have given up.
      dictionary_body_ = nullptr;
      decoded_dictionary_ = {};
      content_.values = decoder_.decode(bytes, present, body_->data(), body_index_, decoded_);
    } else if (encoding == Encoding::RLE && type_->id() == arrow::Type::BOOL) {
      decode_rle(take_prefixed(bytes), 1, present, decoded_.resize(present));
      content_.values = decoded_.data();
    } else {
      fail(ErrorCode::Corrupt, "a page has an encoding that its column does not declare");
    }
  }

  /// Consumes the page's definition levels, and returns how many of its rows have a value.
  size_t decode_validity(const PageHeader& header, Bytes& bytes) {
    const auto count = static_cast<size_t>(header.value_count);
    validity_.clear();
    Bytes levels = bytes.first(header.level_bytes);
    bytes = bytes.subspan(levels.size());
    Bytes repetitions = levels.first(header.repetition_bytes);
    levels = levels.subspan(repetitions.size());
    if (most_definition_ > 0 && header.level_encoding != Encoding::RLE) {
      fail(ErrorCode::Unsupported, "its nulls are in the obsolete BIT_PACKED encoding");
    }
    if (header.type == PageHeader::kData && most_repetition_ > 0)
      repetitions = take_prefixed(bytes);
    if (header.type == PageHeader::kData && most_definition_ > 0) levels = take_prefixed(bytes);
    if (is_nested_) {
      decode_levels(repetitions, most_repetition_, count, repetition_);
      decode_levels(levels, most_definition_, count, definition_);
      mark_equal(definition_.span(), most_definition_, validity_.resize(count));
    } else if (most_definition_ == 0 || starts_with_ones(levels, count)) {
      return count;
    } else {
      decode_rle(levels, 1, count, validity_.resize(count));
    }
    const size_t present = presence_.assign(validity_.span());
    if (present == count) validity_.clear();
    return present;
  }

  void decode_indexes(Bytes bytes, size_t count) {
    if (!dictionary_page_ || bytes.empty()) fail(ErrorCode::Corrupt, "a page has no dictionary");
    const auto entries = static_cast<size_t>(dictionary_page_->header.value_count);
    if (!dictionary_body_) {
      dictionary_body_ = pages_.load(*dictionary_page_);
      dictionary_size_ = entries;
      dictionary_ =
          decoder_.decode(dictionary_body_->span_as<uint8_t>(), entries, dictionary_body_->data(),
                          kDictionaryBuffer, decoded_dictionary_);
    }
    slots_.clear();
    decode_rle(bytes.subspan(1), bytes[0], count, slots_.resize(count));
    if (highest<uint32_t>(slots_.span()) >= dictionary_size_) {
      fail(ErrorCode::Corrupt, "a page points outside its dictionary");
    }
    content_.values =
        keeps_dictionary_ ? reinterpret_cast<const uint8_t*>(slots_.data()) : dictionary_;
    content_.slots = keeps_dictionary_ ? nullptr : slots_.data();
  }

  /// Makes the bytes behind views of the current page part of the batch.
  void attach_strings(std::span<View> views) {
    if (from_dictionary_) {
      string_buffers_[kDictionaryBuffer] = dictionary_body_;
      return;
    }
    if (std::ranges::all_of(views, [](const View& view) { return view.is_inline(); })) return;
    const auto index = static_cast<int32_t>(string_buffers_.size());
    string_buffers_.push_back(body_);
    if (index == body_index_) return;
    for (View& view : views) {
      if (!view.is_inline()) view.ref.buffer_index = index;
    }
  }

  ArrayPtr finish(BufferPtr values, const RowSelection& rows) {
    const int64_t size = rows.size();
    arrow::BufferVector buffers = {nullptr, std::move(values)};
    int64_t nulls = 0;
    if (!batch_validity_.empty()) {
      buffers[0] = to_bitmap(batch_validity_.data(), size);
      nulls = size - arrow::internal::CountSetBits(buffers[0]->data(), 0, size);
    }
    if (type_->id() == arrow::Type::BOOL) buffers[1] = to_bitmap(buffers[1]->data(), size);
    if (has_views_) {
      if (!string_buffers_[kDictionaryBuffer]) string_buffers_[kDictionaryBuffer] = allocate(0);
      if (size < rows.count / 2) compact(buffers[1]->mutable_span_as<View>(), string_buffers_);
      std::ranges::move(string_buffers_, std::back_inserter(buffers));
    }
    const auto data = arrow::ArrayData::Make(type_, size, std::move(buffers), nulls);
    if (keeps_dictionary_) {
      data->type = arrow::dictionary(arrow::int32(), type_);
      data->dictionary = dictionary_array();
    }
    return arrow::MakeArray(data);
  }

  /// The same object for every batch, once the dictionary has been read.
  std::shared_ptr<arrow::ArrayData> dictionary_array() {
    if (!dictionary_body_) return unwrap(arrow::MakeEmptyArray(type_))->data();
    if (!dictionary_array_) {
      const auto entries = static_cast<int64_t>(dictionary_size_);
      const BufferPtr views = allocate(entries * static_cast<int64_t>(sizeof(View)));
      std::memcpy(views->mutable_data(), dictionary_, views->size());
      dictionary_array_ =
          arrow::ArrayData::Make(type_, entries, {nullptr, views, dictionary_body_}, 0);
    }
    return dictionary_array_;
  }

  PageSource pages_;
  int64_t rows_;
  PlainDecoder decoder_;
  ArrowType type_;
  unsigned most_repetition_;
  unsigned most_definition_;
  bool is_nested_;
  bool keeps_dictionary_;
  bool has_views_;

  std::optional<Page> dictionary_page_;
  BufferPtr dictionary_body_;
  Scratch<uint8_t> decoded_dictionary_;
  const uint8_t* dictionary_ = nullptr;
  size_t dictionary_size_ = 0;
  std::shared_ptr<arrow::ArrayData> dictionary_array_;

  // The current page, which holds the rows from page_first_ to page_end_ - 1.
  int64_t page_first_ = 0;
  int64_t page_end_ = 0;
  BufferPtr body_;
  int32_t body_index_ = 0;  ///< The buffer number that its views carry.
  bool from_dictionary_ = false;
  Scratch<uint8_t> decoded_;
  Scratch<uint32_t> slots_;
  Presence presence_;
  PageContent content_{};
  Scratch<uint8_t> validity_;    ///< Empty if no row is null.
  Scratch<uint8_t> repetition_;  ///< These two only if it is nested.
  Scratch<uint8_t> definition_;

  // The batch being built.
  Scratch<uint8_t> batch_validity_;
  arrow::BufferVector string_buffers_;
};

bool has_only_dictionary_pages(const parquet::ColumnChunkMetaData& chunk) {
  const auto is_fine = [](const parquet::PageEncodingStats& pages) {
    return pages.page_type == parquet::PageType::DICTIONARY_PAGE ||
           pages.encoding == Encoding::RLE_DICTIONARY ||
           pages.encoding == Encoding::PLAIN_DICTIONARY;
  };
  return !chunk.encoding_stats().empty() && std::ranges::all_of(chunk.encoding_stats(), is_fine);
}

bool is_known(Encoding::type encoding) {
  return encoding == Encoding::PLAIN || encoding == Encoding::PLAIN_DICTIONARY ||
         encoding == Encoding::RLE_DICTIONARY || encoding == Encoding::RLE ||
         encoding == Encoding::BIT_PACKED;
}

}  // namespace

std::unique_ptr<LeafReader> make_flat_reader(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                             const parquet::ColumnDescriptor& column,
                                             const parquet::ColumnChunkMetaData& chunk,
                                             ArrowType type, ColumnForm form) {
  if (form.decimal64 && type->id() == arrow::Type::DECIMAL128 &&
      column.physical_type() != parquet::Type::FIXED_LEN_BYTE_ARRAY &&
      column.type_precision() <= arrow::Decimal64Type::kMaxPrecision) {
    type = arrow::decimal64(column.type_precision(), column.type_scale());
  }
  const auto decoder = PlainDecoder::make(column, *type);
  if (!decoder || !std::in_range<uint8_t>(column.max_definition_level()) ||
      chunk.num_values() > kMostChunkRows || !std::ranges::all_of(chunk.encodings(), is_known)) {
    return nullptr;
  }
  const bool keeps_dictionary =
      form.dictionary && arrow::is_binary_view_like(type->id()) && has_only_dictionary_pages(chunk);
  return std::make_unique<FlatReader>(PageSource(std::move(file), chunk), chunk.num_values(),
                                      *decoder, std::move(type), column, keeps_dictionary);
}

}  // namespace deltaic
