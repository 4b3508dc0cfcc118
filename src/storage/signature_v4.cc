#include "storage/signature_v4.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/calendar.h"
#include "base/text.h"
#include "net/crypto.h"

namespace deltaic {

SignatureV4::SignatureV4(std::string own_algorithm, std::string_view place)
    : algorithm(std::move(own_algorithm)),
      time(format_timestamp(now_millis() / 1000 * kMicrosPerSecond, 'T', Fraction::Shortest) +
           'Z') {
  std::erase_if(time, [](char c) { return c == '-' || c == ':'; });
  scope = fmt::format("{}/{}", time.substr(0, 8), place);
}

std::string SignatureV4::text_for(HttpRequest& request, std::string_view body_hash) const {
  std::ranges::sort(request.query);
  std::string canonical = fmt::format("{}\n{}\n{}\n", request.method, parse_url(request.url).path,
                                      format_query(request.query));
  for (const auto& [name, value] : request.headers)
    canonical += fmt::format("{}:{}\n", name, value);
  canonical += fmt::format("\n{}\n{}", signed_headers(request.headers), body_hash);
  return fmt::format("{}\n{}\n{}\n{}", algorithm, time, scope, to_hex(sha256(canonical)));
}

std::string SignatureV4::presign(const std::string& url, Fields query, const std::string& prefix,
                                 const std::string& signer, int64_t seconds,
                                 const std::function<std::string(const std::string&)>& sign) const {
  query.insert(query.end(), {{prefix + "Algorithm", algorithm},
                             {prefix + "Credential", signer + '/' + scope},
                             {prefix + "Date", time},
                             {prefix + "Expires", std::to_string(seconds)},
                             {prefix + "SignedHeaders", "host"}});
  HttpRequest request{
      .url = url, .query = std::move(query), .headers = {{"host", parse_url(url).host}}};
  const std::string signature = to_hex(sign(text_for(request, "UNSIGNED-PAYLOAD")));
  return fmt::format("{}?{}&{}Signature={}", url, format_query(request.query), prefix, signature);
}

std::string signed_headers(const Headers& headers) {
  std::vector<std::string> names;
  for (const auto& [name, value] : headers) names.push_back(name);
  return join(names, ";");
}

}  // namespace deltaic
