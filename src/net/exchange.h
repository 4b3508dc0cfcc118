#pragma once

#include <cstdint>
#include <string>

#include "net/http.h"

namespace deltaic {

/// The outcome of one attempt at a request.
struct Exchange {
  HttpResponse response;  ///< Its status is 0 if no whole answer came.
  std::string failure;
  bool was_sent = false;
  bool is_hopeless = false;  ///< Another attempt would fail alike, as with a bad certificate.
};

/// Makes one attempt, through the system's libcurl.
Exchange exchange(const HttpRequest& request, const HttpOptions& options);

/// Reads the date of an HTTP header, or gives 0.
int64_t parse_http_date(const std::string& text);

}  // namespace deltaic
