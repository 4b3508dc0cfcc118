#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/arrow.h"
#include "base/json_value.h"
#include "base/url.h"
#include "deltaic/error.h"

namespace deltaic {

using Headers = std::map<std::string, std::string>;  ///< Names are in lower case.

struct HttpOptions {
  /// How long a connection may take to open, and how long it may then be silent.
  std::chrono::milliseconds connect_timeout = std::chrono::seconds(10);
  std::chrono::milliseconds timeout = std::chrono::seconds(60);
  int64_t max_retries = 10;
  std::chrono::milliseconds retry_timeout = std::chrono::minutes(3);
  bool allows_plain_http = true;
  bool verifies_certificates = true;
  std::string certificates;  ///< A file of authorities to trust in place of the system's.
  std::string proxy;
  std::string proxy_excludes;
};

struct HttpResponse {
  int status = 0;
  Headers headers;
  BufferPtr body;

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
  [[nodiscard]] std::string header(const std::string& name) const;
  [[nodiscard]] std::string_view text() const { return view_of(*body); }
  [[nodiscard]] JsonValue json() const { return JsonValue(text()); }
};

/// For requests that depend on what a server remembers about one connection. One at a time.
struct HttpConnection {
  std::shared_ptr<void> handle;
};

struct HttpRequest {
  enum class Kind : uint8_t {
    Repeatable,
    /// Repeatable, but a failure after an attempt that may have taken effect is `CommitUnknown`.
    /// A started attempt is not interrupted.
    Commit,
    /// Repeated only if it surely had no effect, and otherwise `CommitUnknown`.
    Once,
    /// Tidies up after a failure, so it is not interrupted and gives up soon.
    CleanUp,
  };

  std::string method = "GET";
  std::string url;  ///< Escaped.
  Fields query;
  Headers headers;
  std::vector<BufferPtr> body;
  Kind kind = Kind::Repeatable;
  bool follows_redirects = false;
  HttpConnection* connection = nullptr;  ///< By default any that is idle.

  /// Completes a copy of the request before each attempt.
  std::function<void(HttpRequest&)> sign;

  /// Whether an answer calls for another attempt, beyond the usual statuses.
  std::function<bool(const HttpResponse&)> should_retry;

  void set_body(std::string text, std::string type = "application/json");
  [[nodiscard]] int64_t body_size() const;
};

/// Sends a request over a kept connection, and repeats it with growing pauses while the failure
/// may pass. Throws if no answer came. Any thread may call.
HttpResponse send(const HttpRequest& request, const HttpOptions& options);

/// Throws, with the server's own explanation, for an answer that says `action` failed.
[[noreturn]] void fail_with(const HttpResponse& response, std::string_view action);

/// Returns the answer unless it is a failure.
HttpResponse require_ok(HttpResponse response, std::string_view action);

std::string basic_authorization(const std::string& user, const std::string& password);

}  // namespace deltaic
