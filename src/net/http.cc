#include "net/http.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <thread>
#include <utility>

#include "base/fail.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "net/crypto.h"
#include "net/exchange.h"
#include "net/xml.h"

namespace deltaic {
namespace {

using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;
using enum HttpRequest::Kind;

constexpr milliseconds kFirstPause(50);
constexpr milliseconds kLongestPause(5000);
constexpr int64_t kLongestAskedSeconds = 30;
constexpr int64_t kMostCleanUpRetries = 3;
constexpr size_t kLongestExplanation = 400;

/// A server that cannot be reached at all is more often mistyped than restarting.
constexpr int64_t kMostConnectRetries = 6;

bool is_throttled(int status) { return status == 429 || status == 408; }
bool is_server_fault(int status) { return status >= 500 && status != 501 && status != 507; }

void pause(int64_t failures, const HttpResponse& response, bool may_interrupt) {
  const milliseconds longest =
      std::min(kFirstPause * (1 << std::min<int64_t>(failures, 10)), kLongestPause);
  const int64_t asked = parse_number<int64_t>(response.header("retry-after")).value_or(0);
  const auto end =
      Clock::now() + std::max<milliseconds>(
                         longest / 2 + milliseconds(std::random_device()() % (longest.count() / 2)),
                         std::chrono::seconds(std::clamp<int64_t>(asked, 0, kLongestAskedSeconds)));
  while (Clock::now() < end) {
    std::this_thread::sleep_until(std::min(end, Clock::now() + kFirstPause));
    if (may_interrupt) check_interrupt();
  }
}

/// Only the code and the message, since the rest of an error can repeat the request's secrets.
std::string explanation(const HttpResponse& response) {
  std::vector<std::string> parts = {fmt::format("HTTP {}", response.status)};
  const XmlAnswer xml(response);
  const JsonValue json = response.json();
  const JsonValue inner = json["RemoteException"] ? json["RemoteException"] : json["error"];
  const std::string code = xml.find("Code");
  for (const std::string& part :
       {code.empty() ? response.header("x-ms-error-code") : code, xml.find("Message"),
        inner.json().starts_with('"') ? inner.text() : inner["message"].text(),
        json["message"].text(), json["error_description"].text()}) {
    if (!part.empty())
      parts.push_back(part.substr(0, std::min(part.find('\n'), kLongestExplanation)));
  }
  return join(parts, ": ");
}

HttpResponse repeat(const HttpRequest& request, const HttpOptions& options, bool& in_doubt) {
  const auto deadline = Clock::now() + options.retry_timeout;
  for (int64_t failures = 0;; ++failures) {
    HttpRequest attempt = request;
    if (request.sign) request.sign(attempt);
    if (!options.allows_plain_http && !attempt.url.starts_with("https:"))
      fail(ErrorCode::InvalidArgument, "{} has no TLS, and allow_http is false", attempt.url);
    const bool was_in_doubt = std::exchange(in_doubt, true);
    Exchange result = exchange(attempt, options);
    const int status = result.response.status;
    in_doubt = was_in_doubt || (status == 0 ? result.was_sent : is_server_fault(status));
    const bool may_pass = status == 0
                              ? !result.is_hopeless
                              : is_throttled(status) || is_server_fault(status) ||
                                    (request.should_retry && request.should_retry(result.response));
    int64_t allowed = options.max_retries;
    if (!result.was_sent) allowed = std::min(allowed, kMostConnectRetries);
    if (request.kind == CleanUp) allowed = std::min(allowed, kMostCleanUpRetries);
    if (request.kind == Once && in_doubt) allowed = 0;
    if (!may_pass || failures >= allowed || Clock::now() > deadline) {
      if (status != 0) return std::move(result.response);
      fail(ErrorCode::Storage, "No answer from {} after {} attempt{}: {}", attempt.url,
           failures + 1, failures == 0 ? "" : "s", result.failure);
    }
    pause(failures, result.response, request.kind != CleanUp);
  }
}

}  // namespace

std::string HttpResponse::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

void HttpRequest::set_body(std::string text, std::string type) {
  body = {arrow::Buffer::FromString(std::move(text))};
  headers["content-type"] = std::move(type);
}

int64_t HttpRequest::body_size() const {
  int64_t size = 0;
  for (const BufferPtr& part : body) size += part->size();
  return size;
}

HttpResponse send(const HttpRequest& request, const HttpOptions& options) {
  const bool is_weighty = request.kind == Commit || request.kind == Once;
  bool in_doubt = false;
  try {
    HttpResponse response = repeat(request, options, in_doubt);
    if (is_weighty && in_doubt && !response.ok()) fail_with(response, "reach " + request.url);
    return response;
  } catch (const Error& error) {
    if (is_weighty && in_doubt) throw Error(ErrorCode::CommitUnknown, error.what());
    throw;
  }
}

void fail_with(const HttpResponse& response, std::string_view action) {
  const bool is_refusal = response.status == 401 || response.status == 403;
  fail(is_refusal ? ErrorCode::Forbidden : ErrorCode::Storage, "Cannot {}: {}", action,
       explanation(response));
}

HttpResponse require_ok(HttpResponse response, std::string_view action) {
  if (!response.ok()) fail_with(response, action);
  return response;
}

std::string basic_authorization(const std::string& user, const std::string& password) {
  return "Basic " + to_base64(user + ':' + password);
}

}  // namespace deltaic
