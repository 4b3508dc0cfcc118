#include "files/csv_rows.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "base/limits.h"
#include "files/byte_mask.h"

namespace deltaic {
namespace {

constexpr size_t kFieldsPerGrowth = 32;
constexpr size_t kLeastTailBytes = 1024;
constexpr uint64_t kTopBit = uint64_t{1} << 63U;

bool ends_field(char c, char delimiter) { return c == delimiter || c == '\n' || c == '\r'; }

/// A place at or before `at` that is known to be outside quotes without reading all that is before
/// it. A lone quote after ordinary text either closes a field or is part of an unquoted one.
size_t outside_quotes(std::string_view text, size_t at, char delimiter) {
  while (const auto* quote = static_cast<const char*>(memrchr(text.data(), '"', at))) {
    if (quote > text.data() && quote[-1] != '"' && !ends_field(quote[-1], delimiter) &&
        quote[1] != '"')
      break;
    at = quote - text.data();
  }
  return at;
}

/// Sets the bits that have an odd number of set ones at or below them.
uint64_t running_parity(uint64_t bits) {
  for (unsigned shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

}  // namespace

[[gnu::always_inline]] inline CsvScanner::Marks CsvScanner::scan(const char* window, size_t left) {
  const uint64_t lines =
      byte_mask<kWindow>(window, [](auto c) { return (c == '\n') | (c == '\r'); });
  const uint64_t ends = lines | byte_mask<kWindow>(window, [&](auto c) { return c == delimiter_; });
  uint64_t quotes = byte_mask<kWindow>(window, [](auto c) { return c == '"'; });
  uint64_t quoted = 0;
  while (true) {
    quoted = running_parity(quotes) ^ quoted_;
    // A quote opens only at the start of a field, or as the second of a doubled one.
    const uint64_t stray = quotes & quoted & ~(((ends | quotes) << 1U) | may_open_);
    if (stray == 0) break;
    quotes ^= stray & -stray;
  }
  const uint64_t closing = quotes & ~quoted;
  const uint64_t stops = (ends & ~quoted) | (closing << 1U) | has_closed_;
  quoted_ = -(quoted >> 63U);
  may_open_ = (ends | quotes) >> 63U;
  has_closed_ = closing >> 63U;
  const uint64_t present = left < kWindow ? (uint64_t{1} << left) - 1 : ~uint64_t{0};
  return {lines & ~quoted & present, stops & present};
}

CsvRows::CsvRows(TextBlock& block, char delimiter, size_t start)
    : text_(block.text.data()),
      size_(block.text.size()),
      row_(start),
      at_(start),
      scanned_(start),
      delimiter_(delimiter),
      scanner_(delimiter) {
  // In the slack, it ends the last row.
  text_[size_] = '\n';
}

DELTAIC_VECTORIZED void CsvRows::find_stops() {
  CsvScanner scanner = scanner_;
  size_t window = scanned_;
  size_t count = 0;
  for (; count < kStopsAhead && window < size_; window += CsvScanner::kWindow) {
    uint64_t stops = scanner.scan(text_ + window, size_ - window).stops;
    uint32_t* out = stops_.data() + count;
    count += std::popcount(stops);
    // By eights, since the number of stops is hard to predict.
    do {
      for (int i = 0; i < 8; ++i, stops &= stops - 1)
        *out++ = static_cast<uint32_t>(window + std::countr_zero(stops | kTopBit));
    } while (stops != 0);
  }
  if (count == 0) stops_[count++] = static_cast<uint32_t>(size_);
  scanner_ = scanner;
  scanned_ = window;
  stops_taken_ = 0;
  stops_found_ = static_cast<uint32_t>(count);
}

inline size_t CsvRows::next_stop() {
  if (stops_taken_ == stops_found_) find_stops();
  return stops_[stops_taken_++];
}

CsvField CsvRows::unescape(size_t start, size_t end) {
  std::string_view rest(text_ + start + 1, text_ + end);
  char* out = text_ + start;
  for (size_t quote = 0; (quote = rest.find('"')) != std::string_view::npos;) {
    out = std::copy_n(rest.begin(), quote, out);
    rest.remove_prefix(quote + 1);
    if (!rest.starts_with('"')) {
      bad_quote_ |= rest.find_first_not_of(' ') != std::string_view::npos;
      return {text_ + start, out};
    }
    *out++ = '"';
    rest.remove_prefix(1);
  }
  bad_quote_ = true;
  return "";
}

bool CsvRows::next(Scratch<CsvField>& fields) {
  if (at_ >= size_) return false;
  const char* const text = text_;
  size_t at = row_ = at_;
  size_t count = fields.size();
  const size_t most = count + kMostColumns;
  bad_quote_ = false;
  do {
    if (count == fields.size()) fields.extend(kFieldsPerGrowth);
    size_t end = next_stop();
    if (text[at] != '"') {
      fields[count] = {end > at ? text + at : nullptr, end - at};
    } else if (ends_field(text[end], delimiter_) && end < size_) {
      fields[count] = {text + at + 1, end - at - 2};
    } else {
      while (!ends_field(text[end], delimiter_)) end = next_stop();
      fields[count] = unescape(at, end);
    }
    at = end + 1;
  } while (++count <= most && text[at - 1] == delimiter_);
  fields.resize(count);
  if (at < size_ && text[at - 1] == '\r' && text[at] == '\n') at = next_stop() + 1;
  at_ = std::min(at, size_);
  return true;
}

size_t csv_rows_end(std::string_view text, char delimiter) {
  // A line feed may follow, which would pass for an empty line.
  if (text.ends_with('\r')) text.remove_suffix(1);
  size_t end = 0;
  for (size_t start = text.size(), tail = kLeastTailBytes; end == 0 && start > 0; tail *= 8) {
    start = outside_quotes(text, start - std::min(start, tail), delimiter);
    CsvScanner scanner(delimiter, start == 0 || ends_field(text[start - 1], delimiter));
    for (size_t window = start; window < text.size(); window += CsvScanner::kWindow) {
      const uint64_t lines = scanner.scan(&text[window], text.size() - window).line_ends;
      if (lines != 0) end = window + std::bit_width(lines);
    }
  }
  return end;
}

}  // namespace deltaic
