#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "deltaic/write_options.h"

namespace deltaic {

struct Token {
  enum class Kind : uint8_t { Word, QuotedName, String, Number, Symbol, End };

  Kind kind = Kind::End;
  std::string text;  ///< Without quotes and escapes.
  size_t begin = 0;  ///< In bytes.
  size_t end = 0;
  int line = 1;
  int position = 1;
};

[[noreturn]] void fail_at(int line, int position, std::string_view message);

/// The tokens of some SQL, with a cursor. Keywords are given in upper case.
class Tokens {
 public:
  /// The text must outlive the tokens.
  Tokens(std::string_view sql, Dialect dialect);

  [[nodiscard]] const Token& peek(size_t ahead = 0) const;
  const Token& take();

  /// Whether the token is that keyword or symbol.
  [[nodiscard]] bool at(std::string_view text, size_t ahead = 0) const;
  [[nodiscard]] bool at_any(std::initializer_list<std::string_view> texts, size_t ahead = 0) const;
  [[nodiscard]] bool at_end() const { return peek().kind == Token::Kind::End; }

  /// Takes a phrase of keywords or symbols, separated by spaces, if all of it is next.
  bool accept(std::string_view phrase);
  void expect(std::string_view phrase);

  /// The SQL from `first` to the last token taken.
  [[nodiscard]] std::string text_since(const Token& first) const;

  /// Throws an error that points at the next token.
  [[noreturn]] void expected(std::string_view what) const;

 private:
  std::string_view sql_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
};

}  // namespace deltaic
