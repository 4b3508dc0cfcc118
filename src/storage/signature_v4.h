#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "net/http.h"

namespace deltaic {

/// The signatures that Amazon devised, and Google Cloud Storage also takes.
struct SignatureV4 {
  /// A signature made now, for a scope such as eu-west-1/s3/aws4_request.
  SignatureV4(std::string own_algorithm, std::string_view place);

  /// What is signed for a request, whose query this sorts. All its headers are covered.
  [[nodiscard]] std::string text_for(HttpRequest& request, std::string_view body_hash) const;

  /// A URL that lets its holder GET `url`. The names in its query start with `prefix`, and `sign`
  /// gives the raw signature of a text.
  [[nodiscard]] std::string presign(
      const std::string& url, Fields query, const std::string& prefix, const std::string& signer,
      int64_t seconds, const std::function<std::string(const std::string&)>& sign) const;

  std::string algorithm;
  std::string time;
  std::string scope;
};

/// The names of the headers, as a signature lists them.
std::string signed_headers(const Headers& headers);

}  // namespace deltaic
