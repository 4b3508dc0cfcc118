#include "files/csv_rows.h"

#include "base/limits.h"
#include "base/vectorize.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace deltaic {

namespace {

/// A bit for each of 64 bytes that is one of the four characters.
uint64_t marks_of(const char* text, std::array<char, 4> wanted) {
  uint64_t marks = 0;
#ifdef __SSE2__
  for (unsigned at = 0; at < 64; at += 16) {
    const auto bytes = load<__m128i>(text + at);
    __m128i found = _mm_setzero_si128();
    for (const char c : wanted)
      found = _mm_or_si128(found, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(c)));
    marks |= static_cast<uint64_t>(_mm_movemask_epi8(found)) << at;
  }
#else
  for (unsigned at = 0; at < 64; ++at)
    marks |= static_cast<uint64_t>(std::ranges::count(wanted, text[at]) > 0) << at;
#endif
  return marks;
}

}  // namespace

inline const char* Marks::next() {
  while (bits_ == 0) bits_ = marks_of(window_ += 64, wanted_);
  return window_ + std::countr_zero(std::exchange(bits_, bits_ & (bits_ - 1)));
}

CsvRows::CsvRows(TextBlock& block, char delimiter, size_t start)
    : begin_(block.text.data()),
      row_(begin_ + start),
      at_(row_),
      end_(begin_ + block.text.size()),
      delimiter_(delimiter),
      marks_(at_, {delimiter, '"', '\n', '\r'}) {
  // In the slack, it stops every search.
  *end_ = '\n';
}

inline char* CsvRows::field_end() {
  const char* mark = marks_.next();
  while (*mark == '"') mark = marks_.next();
  return begin_ + (mark - begin_);
}

inline CsvField CsvRows::quoted_field() {
  marks_.next();
  char* const start = ++at_;
  char* out = start;
  while (true) {
    const char* quote = marks_.next();
    while (*quote != '"' && quote < end_) quote = marks_.next();
    if (quote == end_) {
      bad_quote_ = true;
      at_ = end_;
      return "";
    }
    const bool doubled = quote[1] == '"';
    const auto length = static_cast<size_t>(quote - at_) + (doubled ? 1 : 0);
    if (out != at_) std::memmove(out, at_, length);
    out += length;
    at_ += length + 1;
    if (!doubled) break;
    marks_.next();
  }
  for (const char* const end = field_end(); at_ < end; ++at_) bad_quote_ |= *at_ != ' ';
  return {start, out};
}

bool CsvRows::next(Scratch<CsvField>& fields) {
  if (at_ >= end_) return false;
  row_ = at_;
  bad_quote_ = false;
  for (size_t room = kMostColumns + 1; room > 0; room = *at_++ == delimiter_ ? room - 1 : 0) {
    if (*at_ == '"') {
      fields.push_back(quoted_field());
    } else {
      char* const start = std::exchange(at_, field_end());
      fields.push_back(at_ == start ? CsvField() : CsvField(start, at_));
    }
  }
  if (at_ < end_ && at_[-1] == '\r' && *at_ == '\n') at_ = field_end() + 1;
  at_ = std::min(at_, end_);
  return true;
}

size_t csv_rows_end(std::string_view text, char delimiter) {
  // A line feed may follow, which would pass for an empty line.
  if (text.ends_with('\r')) text.remove_suffix(1);
  const char* const end = text.data() + text.size();
  const char* last = text.data();
  const char* closed = nullptr;
  bool quoted = false;
  for (const char* window = text.data(); window < end; window += 64) {
    for (uint64_t bits = marks_of(window, {'"', '"', '\n', '\r'}); bits != 0; bits &= bits - 1) {
      const char* mark = window + std::countr_zero(bits);
      if (mark >= end) break;
      if (*mark != '"') {
        last = quoted ? last : mark + 1;
      } else if (quoted) {
        quoted = false;
        closed = mark;
      } else {
        // A quote opens only at the start of a field, or as the second of a doubled one.
        quoted = mark == last || mark[-1] == delimiter || mark - 1 == closed;
      }
    }
  }
  return last - text.data();
}

}  // namespace deltaic
