#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/json_value.h"

namespace deltaic {

/// Makes tokens that only this object could have made, and that expire. They are signed, but not
/// secret.
class Sealer {
 public:
  Sealer();

  /// The token has only characters that a URL may hold.
  [[nodiscard]] std::string seal(std::string_view purpose, JsonMembers content,
                                 int64_t expires_millis) const;

  /// Nothing unless the token was made for this purpose, and has not expired.
  [[nodiscard]] std::optional<JsonMembers> open(std::string_view purpose,
                                                std::string_view token) const;

  /// Takes a time that tells nothing of where the two differ.
  [[nodiscard]] bool are_equal(std::string_view left, std::string_view right) const;

 private:
  [[nodiscard]] std::string signature(std::string_view purpose, std::string_view text) const;

  std::string key_;
};

}  // namespace deltaic
