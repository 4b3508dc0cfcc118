#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "net/http.h"

namespace deltaic {

/// What a store signs with. Each vendor uses the parts that it needs.
struct Credential {
  std::string id;
  std::string secret;
  std::string token;
  std::string signed_query;  ///< An Azure SAS.
  int64_t expires_millis = std::numeric_limits<int64_t>::max();
};

/// A source of credentials, which are renewed shortly before they expire. Any thread may call.
class Credentials {
 public:
  explicit Credentials(Credential fixed = {}) : fixed_(std::move(fixed)) {}

  /// Sources with the same `identity` share what they fetch, within the process.
  Credentials(std::string identity, std::function<Credential()> fetch)
      : identity_(std::move(identity)), fetch_(std::move(fetch)) {}

  [[nodiscard]] Credential get() const;

  /// Sends a request that `sign` completes. If it is refused, it is tried once more with new ones.
  HttpResponse send(HttpRequest request, const HttpOptions& options,
                    const std::function<void(HttpRequest&, const Credential&)>& sign) const;

 private:
  Credential fixed_;
  std::string identity_;
  std::function<Credential()> fetch_;
};

/// Posts a form to an OAuth endpoint, and reads its answer as `oauth_token` does.
Credential exchange_token(const std::string& url, const Fields& form, const HttpOptions& options);
Credential oauth_token(const HttpResponse& response, std::string_view source);

/// For a machine's metadata service, which is near if it is there at all.
HttpOptions metadata_options();

/// A small file, or nothing if it cannot be read.
std::optional<std::string> try_read_text(const std::string& path);

/// The same, trimmed, for the file that an option names.
std::string read_secret(const std::string& path, std::string_view option);

/// Runs a vendor's credential helper through the shell, and reads its output.
JsonValue run_helper(const std::string& command, std::string_view name);

}  // namespace deltaic
