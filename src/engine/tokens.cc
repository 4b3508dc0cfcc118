#include "engine/tokens.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/limits.h"
#include "base/text.h"

namespace deltaic {
namespace {

constexpr size_t kLongestSqlMegabytes = 256;
constexpr size_t kMostTokens = 20'000'000;

constexpr std::array<std::string_view, 9> kLongSymbols = {
    "<=>", "<=", ">=", "<>", "!=", "==", "||", "::", "->"};

bool is_word_character(char c) {
  return is_letter(c) || is_digit(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

class Lexer {
 public:
  Lexer(std::string_view sql, Dialect dialect) : sql_(sql), spark_(dialect == Dialect::Spark) {
    if (sql_.starts_with(kByteOrderMark)) at_ = kByteOrderMark.size();
  }

  Token next() {
    skip_blanks();
    token_ = {.begin = at_, .line = line_, .position = position_};
    const char c = peek();
    if (at_ == sql_.size()) {
      token_.kind = Token::Kind::End;
    } else if (spark_ && (c == 'r' || c == 'R') && (peek(1) == '\'' || peek(1) == '"')) {
      advance();
      read_quoted(Token::Kind::String, false);
    } else if (c == '\'' || (c == '"' && spark_)) {
      read_quoted(Token::Kind::String, spark_);
    } else if (c == '`' || c == '"') {
      read_quoted(Token::Kind::QuotedName, false);
    } else if (is_digit(c) || (c == '.' && is_digit(peek(1)))) {
      read_number();
    } else if (is_word_character(c)) {
      token_.kind = Token::Kind::Word;
      while (is_word_character(peek())) token_.text += advance();
    } else {
      token_.kind = Token::Kind::Symbol;
      const auto* symbol = std::ranges::find_if(
          kLongSymbols, [&](auto text) { return sql_.substr(at_).starts_with(text); });
      for (size_t left = symbol == kLongSymbols.end() ? 1 : symbol->size(); left > 0; --left)
        token_.text += advance();
    }
    token_.end = at_;
    return token_;
  }

 private:
  [[nodiscard]] char peek(size_t ahead = 0) const {
    return at_ + ahead < sql_.size() ? sql_[at_ + ahead] : '\0';
  }

  char advance() {
    if (at_ == sql_.size())
      fail_at(token_.line, token_.position, "A quote or comment is never closed");
    const char c = sql_[at_++];
    if (!is_utf8_continuation(c)) ++position_;
    if (c == '\n') {
      ++line_;
      position_ = 1;
    }
    return c;
  }

  bool skip(std::string_view text) {
    if (!sql_.substr(at_).starts_with(text)) return false;
    for (size_t i = 0; i < text.size(); ++i) advance();
    return true;
  }

  void skip_blanks() {
    while (true) {
      token_ = {.line = line_, .position = position_};
      if (skip("--")) {
        while (at_ < sql_.size() && peek() != '\n' && peek() != '\r') advance();
      } else if (skip("/*")) {
        for (int depth = 1; depth > 0;) {
          const int change = skip("/*") ? 1 : -static_cast<int>(skip("*/"));
          if (change == 0) advance();
          depth += change;
        }
      } else if (!skip(" ") && !skip("\n") && !skip("\t") && !skip("\r") && !skip("\f") &&
                 !skip("\u00A0")) {
        return;
      }
    }
  }

  void read_number() {
    token_.kind = Token::Kind::Number;
    while (true) {
      const bool signed_exponent = (peek() == '-' || peek() == '+') && is_digit(peek(1)) &&
                                   (token_.text.ends_with('e') || token_.text.ends_with('E'));
      if (!is_word_character(peek()) && peek() != '.' && !signed_exponent) return;
      token_.text += advance();
    }
  }

  void read_quoted(Token::Kind kind, bool escapes) {
    token_.kind = kind;
    const char quote = advance();
    while (true) {
      const char c = advance();
      if (c == quote && !skip({&quote, 1})) return;
      if (c == '\\' && escapes) {
        read_escape();
      } else {
        token_.text += c;
      }
    }
  }

  /// Takes `prefix` and a number of exactly that many digits, if they are next.
  std::optional<uint32_t> take_code(std::string_view prefix, size_t digits, int base) {
    if (!sql_.substr(at_).starts_with(prefix) || at_ + prefix.size() + digits > sql_.size())
      return std::nullopt;
    const char* first = &sql_[at_ + prefix.size()];
    uint32_t code = 0;
    if (std::from_chars(first, first + digits, code, base).ptr != first + digits)
      return std::nullopt;
    skip(sql_.substr(at_, prefix.size() + digits));
    return code;
  }

  void read_escape() {
    auto code = peek() == 'U' ? take_code("U", 8, 16) : take_code("u", 4, 16);
    if (!code && (peek() == '0' || peek() == '1')) code = take_code("", 3, 8);
    if (code && *code >= 0xD800 && *code < 0xDC00) {
      code = 0x10000 + ((*code - 0xD800) << 10U) + (take_code("\\u", 4, 16).value_or(0) - 0xDC00);
    }
    if (code) return append_utf8(token_.text, *code);
    constexpr std::string_view kNames = "0bnrtZ";
    constexpr std::string_view kMeanings("\0\b\n\r\t\x1A", 6);
    const char c = advance();
    // These keep their backslash, for LIKE.
    if (c == '%' || c == '_') token_.text += '\\';
    token_.text += kNames.find(c) != std::string_view::npos ? kMeanings[kNames.find(c)] : c;
  }

  std::string_view sql_;
  bool spark_;
  size_t at_ = 0;
  int line_ = 1;
  int position_ = 1;
  Token token_;
};

/// Keeps no token, so that a refusal takes no memory.
void require_bearable_size(std::string_view sql, Dialect dialect) {
  if (sql.size() > kLongestSqlMegabytes * kMegabyte)
    fail(ErrorCode::InvalidSql, "The SQL is longer than {} MB", kLongestSqlMegabytes);
  if (sql.size() <= kMostTokens) return;
  Lexer lexer(sql, dialect);
  for (size_t count = 0; lexer.next().kind != Token::Kind::End;) {
    if (++count > kMostTokens)
      fail(ErrorCode::InvalidSql, "The SQL has more than {} words and symbols", kMostTokens);
  }
}

}  // namespace

void fail_at(int line, int position, std::string_view message) {
  fail(ErrorCode::InvalidSql, "{} (line {}, position {})", message, line, position);
}

Tokens::Tokens(std::string_view sql, Dialect dialect) : sql_(sql) {
  require_bearable_size(sql, dialect);
  if (!is_valid_utf8(sql)) fail(ErrorCode::InvalidSql, "The SQL is not valid UTF-8");
  Lexer lexer(sql, dialect);
  while (tokens_.empty() || tokens_.back().kind != Token::Kind::End)
    tokens_.push_back(lexer.next());
}

const Token& Tokens::peek(size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& Tokens::take() {
  if (at_end()) expected("more");
  return tokens_[next_++];
}

bool Tokens::at(std::string_view text, size_t ahead) const {
  const Token& token = peek(ahead);
  return (token.kind == Token::Kind::Word || token.kind == Token::Kind::Symbol) &&
         equals_ignoring_case(token.text, text);
}

bool Tokens::at_any(std::initializer_list<std::string_view> texts, size_t ahead) const {
  return std::ranges::any_of(texts, [&](std::string_view text) { return at(text, ahead); });
}

bool Tokens::accept(std::string_view phrase) {
  size_t count = 0;
  for (; !phrase.empty(); ++count) {
    const std::string_view word = phrase.substr(0, phrase.find(' '));
    if (!at(word, count)) return false;
    phrase.remove_prefix(std::min(word.size() + 1, phrase.size()));
  }
  next_ += count;
  return true;
}

void Tokens::expect(std::string_view phrase) {
  if (!accept(phrase)) expected(fmt::format("'{}'", phrase));
}

std::string Tokens::text_since(const Token& first) const {
  return std::string(sql_.substr(first.begin, tokens_[next_ - 1].end - first.begin));
}

void Tokens::expected(std::string_view what) const {
  const Token& token = peek();
  const std::string found =
      at_end() ? "the end" : enclose(sql_.substr(token.begin, token.end - token.begin), '\'');
  fail_at(token.line, token.position,
          fmt::format("Syntax error: expected {}, but found {}", what, found));
}

}  // namespace deltaic
