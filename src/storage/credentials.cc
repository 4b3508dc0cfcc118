#include "storage/credentials.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <map>
#include <mutex>
#include <sstream>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/process.h"
#include "base/text.h"

namespace deltaic {
namespace {

constexpr int64_t kRenewalMarginMillis = 5 * 60'000;

/// Files and profiles change without saying when.
constexpr int64_t kLongestUseMillis = 60 * 60'000;

struct Slot {
  std::mutex mutex;
  Credential credential;
  int64_t renew_millis = 0;
};

struct Slots {
  std::mutex mutex;
  std::map<std::string, Slot> by_identity;
};

Slot& slot_of(const std::string& identity) {
  auto& slots = per_process<Slots>();
  const std::scoped_lock lock(slots.mutex);
  return slots.by_identity[identity];
}

bool is_rejection(const HttpResponse& response) {
  return response.status == 401 || response.status == 403 ||
         (response.status == 400 &&
          (response.text().empty() || response.text().find("Token") != std::string_view::npos));
}

}  // namespace

Credential Credentials::get() const {
  if (!fetch_) return fixed_;
  Slot& slot = slot_of(identity_);
  const std::scoped_lock lock(slot.mutex);
  if (const int64_t now = now_millis(); now >= slot.renew_millis) {
    slot.credential = fetch_();
    const int64_t life = slot.credential.expires_millis - now;
    slot.renew_millis =
        now + std::min(std::max(life - kRenewalMarginMillis, life / 2), kLongestUseMillis);
  }
  return slot.credential;
}

HttpResponse Credentials::send(
    HttpRequest request, const HttpOptions& options,
    const std::function<void(HttpRequest&, const Credential&)>& sign) const {
  Credential used;
  bool may_renew = fetch_ != nullptr;
  request.sign = [&](HttpRequest& attempt) { sign(attempt, used = get()); };
  request.should_retry = [&, other = request.should_retry](const HttpResponse& response) {
    if (other && other(response)) return true;
    if (!is_rejection(response) || !std::exchange(may_renew, false)) return false;
    Slot& slot = slot_of(identity_);
    const std::scoped_lock lock(slot.mutex);
    // Another thread may have renewed them already.
    if (slot.credential.expires_millis == used.expires_millis) slot.renew_millis = 0;
    return true;
  };
  return deltaic::send(request, options);
}

Credential exchange_token(const std::string& url, const Fields& form, const HttpOptions& options) {
  HttpRequest request{"POST", url};
  request.set_body(format_query(form), "application/x-www-form-urlencoded");
  return oauth_token(send(request, options), url);
}

Credential oauth_token(const HttpResponse& response, std::string_view source) {
  const JsonValue answer = require_ok(response, fmt::format("get a token from {}", source)).json();
  Credential credential{.token = answer["access_token"].text()};
  if (credential.token.empty()) fail(ErrorCode::Forbidden, "{} gave no token", source);
  if (const auto end = answer["expires_on"].integer()) {
    credential.expires_millis = *end * 1000;
  } else if (const auto life = answer["expires_in"].integer()) {
    credential.expires_millis = now_millis() + (*life * 1000);
  }
  return credential;
}

HttpOptions metadata_options() {
  return {.connect_timeout = std::chrono::seconds(1),
          .timeout = std::chrono::seconds(5),
          .max_retries = 2,
          .proxy_excludes = "*"};
}

std::optional<std::string> try_read_text(const std::string& path) {
  const std::ifstream file(path);
  if (!file) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

std::string read_secret(const std::string& path, std::string_view option) {
  if (const auto text = try_read_text(path)) return std::string(trim(*text));
  // The value is not shown, as people mix up a key with the path to it.
  fail(ErrorCode::InvalidArgument, "Cannot read the file that the option {} names", option);
}

JsonValue run_helper(const std::string& command, std::string_view name) {
  // NOLINTNEXTLINE(bugprone-command-processor): the user's own configuration is a shell command
  FILE* pipe = popen(command.c_str(), "re");
  if (pipe == nullptr) fail(ErrorCode::Storage, "Cannot start {}", name);
  std::string output;
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) output += static_cast<char>(c);
  if (pclose(pipe) != 0) fail(ErrorCode::Forbidden, "{} failed to give credentials", name);
  return JsonValue(output);
}

}  // namespace deltaic
