#include "connect/sealer.h"

#include <fmt/format.h>

#include "base/calendar.h"
#include "base/environment.h"
#include "net/crypto.h"

namespace deltaic {
namespace {

constexpr size_t kKeyBytes = 32;

}  // namespace

Sealer::Sealer() : key_(kKeyBytes, '\0') {
  environment().fill_randomly({reinterpret_cast<unsigned char*>(key_.data()), key_.size()});
}

std::string Sealer::signature(std::string_view purpose, std::string_view text) const {
  return to_base64_url(hmac_sha256(key_, fmt::format("{}\n{}", text, purpose)));
}

std::string Sealer::seal(std::string_view purpose, JsonMembers content,
                         int64_t expires_millis) const {
  content["expires"] = std::to_string(expires_millis);
  const std::string text = to_base64_url(to_json_object(content));
  return text + '.' + signature(purpose, text);
}

std::optional<JsonMembers> Sealer::open(std::string_view purpose, std::string_view token) const {
  const size_t dot = token.find('.');
  if (dot == std::string_view::npos ||
      !are_equal(token.substr(dot + 1), signature(purpose, token.substr(0, dot))))
    return std::nullopt;
  auto content = parse_json_object(from_base64_url(std::string(token.substr(0, dot))).value_or(""));
  return content && member_integer(*content, "expires") > now_millis() ? content : std::nullopt;
}

bool Sealer::are_equal(std::string_view left, std::string_view right) const {
  return hmac_sha256(key_, left) == hmac_sha256(key_, right);
}

}  // namespace deltaic
