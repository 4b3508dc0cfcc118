#include "files/csv_rows.h"

#include "base/vectorize.h"

namespace deltaic {

CsvRows::CsvRows(TextBlock& block, char delimiter, size_t start)
    : begin_(block.text.data()),
      row_(begin_ + start),
      at_(row_),
      end_(begin_ + block.text.size()),
      delimiter_(delimiter) {
  // In the slack, it stops every search.
  *end_ = '\n';
}

char* CsvRows::field_end(char* from) const {
  constexpr uint64_t kOnes = 0x0101010101010101;
  // The lowest byte of `word` that is `c` gets its top bit set.
  const auto find = [](uint64_t word, char c) {
    const uint64_t difference = word ^ (kOnes * static_cast<uint8_t>(c));
    return (difference - kOnes) & ~difference & (kOnes << 7U);
  };
  for (;; from += 8) {
    const auto word = load<uint64_t>(from);
    if (const uint64_t found = find(word, delimiter_) | find(word, '\n') | find(word, '\r');
        found != 0) {
      return from + (std::countr_zero(found) / 8);
    }
  }
}

CsvField CsvRows::quoted_field() {
  char* const start = ++at_;
  char* out = start;
  while (true) {
    auto* quote = static_cast<char*>(std::memchr(at_, '"', end_ - at_));
    if (quote == nullptr) {
      bad_quote_ = true;
      at_ = end_;
      return "";
    }
    const bool doubled = quote[1] == '"';
    const auto length = static_cast<size_t>(quote - at_) + (doubled ? 1 : 0);
    if (out != at_) std::memmove(out, at_, length);
    out += length;
    at_ = quote + (doubled ? 2 : 1);
    if (!doubled) break;
  }
  char* const end = field_end(at_);
  bad_quote_ |= std::any_of(at_, end, [](char c) { return c != ' '; });
  at_ = end;
  return {start, out};
}

bool CsvRows::next(Scratch<CsvField>& fields) {
  if (at_ >= end_) return false;
  row_ = at_;
  bad_quote_ = false;
  for (bool more = true; more; more = *at_++ == delimiter_) {
    if (*at_ == '"') {
      fields.push_back(quoted_field());
    } else {
      char* const start = std::exchange(at_, field_end(at_));
      fields.push_back(at_ == start ? CsvField() : CsvField(start, at_));
    }
  }
  if (at_ < end_ && at_[-1] == '\r' && *at_ == '\n') ++at_;
  at_ = std::min(at_, end_);
  return true;
}

size_t csv_rows_end(std::string_view text, char delimiter) {
  std::vector<std::pair<size_t, size_t>> quoted;
  for (size_t open = text.find('"'); open != std::string_view::npos;) {
    size_t close = open;
    // A quote opens only at the start of a field.
    if (open == 0 || text[open - 1] == delimiter || text[open - 1] == '\n' ||
        text[open - 1] == '\r') {
      for (close = text.find('"', open + 1); close < text.size() - 1 && text[close + 1] == '"';)
        close = text.find('"', close + 2);
      close = std::min(close, text.size());
      quoted.emplace_back(open, close);
    }
    open = text.find('"', close + 1);
  }
  for (size_t end = text.find_last_of("\r\n"); end != std::string_view::npos;) {
    while (!quoted.empty() && quoted.back().first > end) quoted.pop_back();
    if (quoted.empty() || quoted.back().second < end) return end + 1;
    end = text.find_last_of("\r\n", quoted.back().first);
  }
  return 0;
}

}  // namespace deltaic
