#pragma once

#include <string>

#include "storage/options.h"

namespace deltaic {

/// Where Cloud Storage is, and how to get a token for it: from the options, a key file, gcloud's
/// application default or the instance. A credential without a token means no authorization.
struct GoogleAccount {
  explicit GoogleAccount(const StorageOptions& options);

  std::string endpoint;
  Credentials credentials;
  std::string email;  ///< Of a service account, if its key is known.
  std::string private_key;
};

}  // namespace deltaic
