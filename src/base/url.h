#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace deltaic {

/// Names with values, in order: a query, a form or some headers.
using Fields = std::vector<std::pair<std::string, std::string>>;

struct Url {
  std::string scheme;  ///< In lower case.
  std::string user;    ///< Decoded, as are the password and the query.
  std::string password;
  std::string host;  ///< With its port, if it has one.
  std::string path;  ///< As written. Empty, or starts with a slash.
  Fields query;

  [[nodiscard]] std::string origin() const { return scheme + "://" + host; }
};

/// Whether the text starts with `scheme://`, for a scheme other than `file`.
bool is_remote_url(std::string_view text);

/// Without `has_query`, a question mark is part of the path.
Url parse_url(std::string_view text, bool has_query = true);

/// Leaves `+` as it is, since people paste keys into URLs without escaping them.
Fields parse_query(std::string_view text);
std::string format_query(const Fields& fields);

/// Escapes all but letters, digits and `-._~`. The second also spares slashes.
std::string escape_component(std::string_view text);
std::string escape_path(std::string_view text);

/// The text with the password and the query of each URL in it hidden.
std::string redact_urls(std::string text);

/// The same for SQL, if it can name a table by its URL. Other SQL keeps its literals.
std::string redact_sql(const std::string& sql);

}  // namespace deltaic
