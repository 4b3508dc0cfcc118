#include "base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cwctype>
#include <numeric>

#include "base/environment.h"

namespace deltaic {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }
char upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - ('a' - 'A')) : c; }

/// Removes the first character of UTF-8 `text` and returns it in lower case.
wint_t take_folded(std::string_view& text) {
  const char first = text.front();
  text.remove_prefix(1);
  const auto lead = static_cast<unsigned char>(first);
  if (lead < 0x80) return static_cast<unsigned char>(lower(first));
  wint_t code = lead & (0x7FU >> static_cast<unsigned>(std::countl_one(lead)));
  for (; !text.empty() && is_utf8_continuation(text.front()); text.remove_prefix(1)) {
    code = (code << 6U) | (static_cast<unsigned char>(text.front()) & 0x3FU);
  }
  return utf8_locale() != nullptr ? towlower_l(code, utf8_locale()) : code;
}

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (lower(c) == lower(to[i - 1]) ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string to_lower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

std::string to_upper(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), upper);
  return result;
}

bool equals_ignoring_case(std::string_view left, std::string_view right) {
  while (!left.empty() && !right.empty()) {
    if (take_folded(left) != take_folded(right)) return false;
  }
  return left.empty() && right.empty();
}

locale_t utf8_locale() {
  static auto* const kLocale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return kLocale;
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    hex += {kDigits[byte >> 4U], kDigits[byte & 0x0FU]};
  }
  return hex;
}

bool is_valid_utf8(std::string_view text) { return simdjson::validate_utf8(text); }

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = text.find(separator); end != std::string_view::npos;
       end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string enclose(std::string_view text, char mark) {
  std::string result(1, mark);
  for (const char c : text) result.append(c == mark ? 2 : 1, c);
  return result + mark;
}

std::string percent_encode(std::string_view text, bool (*needs_escape)(unsigned char)) {
  std::string result;
  for (const char c : text) {
    if (const auto byte = static_cast<unsigned char>(c); needs_escape(byte)) {
      result += fmt::format("%{:02X}", byte);
    } else {
      result += c;
    }
  }
  return result;
}

std::string percent_decode(std::string_view text) {
  std::string result;
  for (size_t at = text.find('%'); at != std::string_view::npos && at + 2 < text.size();
       at = text.find('%')) {
    result += text.substr(0, at);
    const char* digits = &text[at + 1];
    unsigned char byte = 0;
    const bool escape = std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    result += escape ? static_cast<char>(byte) : '%';
    text.remove_prefix(at + (escape ? 3 : 1));
  }
  return result += text;
}

std::string suggestion(std::string_view word, std::span<const std::string> candidates) {
  constexpr size_t kLongestTypedName = 200;
  if (word.size() > kLongestTypedName) return {};
  const auto distance = [&](const std::string& other) { return edit_distance(word, other); };
  const auto best = std::ranges::min_element(candidates, {}, distance);
  if (best == candidates.end() || distance(*best) > std::min<size_t>(word.size() / 2, 4)) return {};
  return fmt::format(". Did you mean '{}'?", *best);
}

std::string new_uuid() {
  std::array<unsigned char, 16> bytes{};
  environment().fill_randomly(bytes);
  bytes[6] = (bytes[6] & 0x0FU) | 0x40U;
  bytes[8] = (bytes[8] & 0x3FU) | 0x80U;
  return format_uuid({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

std::string format_uuid(std::string_view sixteen_bytes) {
  std::string text = to_hex(sixteen_bytes);
  for (const size_t dash : {8, 13, 18, 23}) text.insert(std::min(dash, text.size()), 1, '-');
  return text;
}

void append_utf8(std::string& out, uint32_t code) {
  const unsigned extra =
      (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  out += static_cast<char>((extra == 0 ? 0 : 0xFF80U >> extra) | (code >> (6 * extra)));
  for (unsigned i = extra; i-- > 0;) out += static_cast<char>(0x80U | ((code >> (6 * i)) & 0x3FU));
}

std::string fold_case(std::string_view text) {
  std::string folded;
  while (!text.empty()) append_utf8(folded, take_folded(text));
  return folded;
}

}  // namespace deltaic
