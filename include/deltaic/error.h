#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace deltaic {

enum class ErrorCode : uint8_t {
  InvalidArgument,  ///< The call itself is wrong.
  InvalidInput,     ///< A source file or stream cannot be understood.
  InvalidSql,       ///< A statement does not parse, or names something that does not exist.
  QueryFailed,      ///< Evaluation failed, as on a division by zero.
  TableNotFound,
  TableExists,
  VersionNotFound,
  SchemaMismatch,      ///< The data does not fit the table's columns.
  ConstraintViolated,  ///< NOT NULL, append-only or an overwrite's predicate.
  Unsupported,         ///< A table feature or type that Deltaic cannot handle.
  Corrupt,             ///< The log or a data file is damaged or missing.
  Conflict,            ///< A concurrent commit won. Nothing was committed.
  CommitUnknown,       ///< The commit may have landed. Read the history before trying again.
  Storage,
  Forbidden,  ///< The storage or the catalog refused access.
  Cancelled,
};

/// The one exception that Deltaic throws. Branch on the code; the message is for people.
class Error : public std::runtime_error {
 public:
  /// The passwords and queries of URLs in the message are hidden.
  Error(ErrorCode code, const std::string& message);

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace deltaic
