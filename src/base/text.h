#pragma once

#include <charconv>
#include <clocale>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace deltaic {

/// ASCII only, whatever the locale.
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);

/// UTF-8 text in lower case.
std::string fold_case(std::string_view text);
void append_utf8(std::string& out, uint32_t code);

/// Compares UTF-8 names without regard to case.
bool equals_ignoring_case(std::string_view left, std::string_view right);

/// The C library's rules for UTF-8 text, or null if it has none.
locale_t utf8_locale();

std::string to_hex(std::string_view bytes);

bool is_valid_utf8(std::string_view text);

constexpr std::string_view trim(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// What Windows programs put before UTF-8 text.
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator = ", ");

/// Wraps `text` in `mark`, doubling any inside.
std::string enclose(std::string_view text, char mark);

/// Writes %XX for each byte that `needs_escape` picks.
std::string percent_encode(std::string_view text, bool (*needs_escape)(unsigned char));

/// Leaves `+`, and a `%` that starts no escape, as they are.
std::string percent_decode(std::string_view text);

/// ". Did you mean 'x'?" if a candidate is close to `word`, else nothing.
std::string suggestion(std::string_view word, std::span<const std::string> candidates);

/// A random UUID.
std::string new_uuid();
std::string format_uuid(std::string_view sixteen_bytes);

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_utf8_continuation(char c) {
  return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U;
}

/// The number that the whole of `text` spells.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  T value{};
  const char* begin = text.data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
  const auto [end, error] = std::from_chars(begin, begin + text.size(), value);
  if (error != std::errc() || end != begin + text.size()) return std::nullopt;
  return value;
}

}  // namespace deltaic
