#pragma once

#include <string>

#include "storage/options.h"

namespace deltaic {

/// Looks where the AWS tools do: options and variables, web identity, profiles, the container and
/// the instance. A credential without an id means that requests go unsigned.
Credentials aws_credentials(const StorageOptions& options);

/// From the options, or else the profile.
std::string aws_region(const StorageOptions& options);

/// Adds a version 4 signature. The body is covered unless x-amz-content-sha256 is already set.
void sign_for_aws(HttpRequest& request, const Credential& credential, const std::string& region,
                  const std::string& service);

/// A URL that lets its holder read the object at `url` for so many seconds.
std::string presign_for_s3(const std::string& url, const Credential& credential,
                           const std::string& region, int64_t seconds);

}  // namespace deltaic
