#pragma once

#include <string>

#include "deltaic/settings.h"
#include "storage/options.h"

namespace deltaic {

/// What a Delta Sharing provider gives a recipient: a server, and how to be let in.
class SharingProfile {
 public:
  /// `location` is the path or URL of the profile's file.
  SharingProfile(const std::string& location, const Settings& settings);

  /// Where the file is, without secrets.
  [[nodiscard]] const std::string& location() const { return location_; }

  /// For requests to other hosts too.
  [[nodiscard]] const HttpOptions& http() const { return http_; }

  /// Sends a request whose URL is a path below the server's endpoint.
  [[nodiscard]] HttpResponse call(HttpRequest request) const;

 private:
  std::string location_;
  std::string endpoint_;
  HttpOptions http_;
  Credentials credentials_;  ///< Their token is the whole of the authorization header.
};

}  // namespace deltaic
