#include "base/url.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"

namespace deltaic {
namespace {

constexpr size_t kMostRedactionWork = size_t{1} << 28U;

bool is_reserved(unsigned char byte) {
  const auto c = static_cast<char>(byte);
  return !is_letter(c) && !is_digit(c) && c != '-' && c != '.' && c != '_' && c != '~';
}

/// Splits at the first `mark`. The second half is empty if there is none.
std::pair<std::string_view, std::string_view> halves(std::string_view text, char mark) {
  const size_t at = text.find(mark);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

}  // namespace

bool is_remote_url(std::string_view text) {
  const size_t end = text.find("://");
  return end != std::string_view::npos && end > 0 && !text.starts_with("file:") &&
         std::ranges::all_of(text.substr(0, end),
                             [](char c) { return is_letter(c) || is_digit(c) || c == '+'; });
}

Url parse_url(std::string_view text, bool has_query) {
  if (!is_remote_url(text) || text.find('\0') != std::string_view::npos)
    fail(ErrorCode::InvalidArgument, "'{}' is not a URL such as https://example.org", text);
  const size_t start = text.find("://") + 3;
  Url url{.scheme = to_lower(text.substr(0, start - 3))};
  const auto [place, query] = has_query ? halves(text.substr(start), '?')
                                        : std::pair(text.substr(start), std::string_view());
  std::string_view authority = place.substr(0, place.find('/'));
  url.path = place.substr(authority.size());
  if (const size_t at = authority.rfind('@'); at != std::string_view::npos) {
    const auto [user, password] = halves(authority.substr(0, at), ':');
    url.user = percent_decode(user);
    url.password = percent_decode(password);
    authority.remove_prefix(at + 1);
  }
  url.host = authority;
  url.query = parse_query(query);
  if (url.host.empty() || url.host.find_first_of(" \t\r\n#?\\") != std::string::npos)
    fail(ErrorCode::InvalidArgument, "The URL {} does not name a host or bucket", text);
  return url;
}

Fields parse_query(std::string_view text) {
  Fields fields;
  for (const std::string_view part : split(text, '&')) {
    const auto [name, value] = halves(part, '=');
    if (!part.empty()) fields.emplace_back(percent_decode(name), percent_decode(value));
  }
  return fields;
}

std::string format_query(const Fields& fields) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : fields)
    parts.push_back(escape_component(name) + '=' + escape_component(value));
  return join(parts, "&");
}

std::string escape_component(std::string_view text) { return percent_encode(text, is_reserved); }

std::string escape_path(std::string_view text) {
  return percent_encode(text, [](unsigned char byte) { return byte != '/' && is_reserved(byte); });
}

std::string redact_urls(std::string text) {
  for (size_t at = text.find("://"), seen = 0; at != std::string::npos; at = text.find("://", at)) {
    at += 3;
    // Each URL can take a pass over the text, so the tail of a long text full of them is hidden.
    if (++seen * text.size() > kMostRedactionWork) return text.substr(0, at) + "***";
    // A quoted URL runs to its closing quote, since a pasted key file has spaces.
    const size_t before = text.find_last_of(" \t\n'\"`", at - 1);
    const bool is_quoted = before != std::string::npos && text[before] > ' ';
    const std::string ends = is_quoted ? std::string{text[before], '\n'} : " \t\n";
    const size_t end = std::min(text.find_first_of(ends, at), text.size());
    const size_t query = std::min(text.find('?', at), end);
    if (query < end) text.replace(query + 1, end - query - 1, "***");
    const std::string_view place = std::string_view(text).substr(at, query - at);
    const size_t colon = place.find(':');
    const size_t sign = place.rfind('@');
    if (sign != std::string_view::npos && colon < std::min(sign, place.find('/')))
      text.replace(at + colon + 1, sign - colon - 1, "***");
  }
  return text;
}

std::string redact_sql(const std::string& sql) {
  return sql.find('`') == std::string::npos ? sql : redact_urls(sql);
}

}  // namespace deltaic
