#pragma once

#include <string>

#include "storage/options.h"

namespace deltaic {

/// A storage account: where it is, and how to sign for it.
struct AzureAccount {
  /// The URL may name the account, as in abfss://container@account.dfs.core.windows.net.
  AzureAccount(const Url& url, const StorageOptions& options);

  void sign(HttpRequest& request, const Credential& credential) const;

  /// The query that lets its holder read one blob until then. It needs the account's key.
  [[nodiscard]] Fields read_signature(const std::string& container, const std::string& blob,
                                      int64_t until_millis, const std::string& key) const;

  std::string name;
  std::string endpoint;  ///< Of its Blob service.
  Credentials credentials;
};

}  // namespace deltaic
