#pragma once

#include <memory>

#include "catalog/unity_client.h"

namespace deltaic {

/// The store of a table that the catalog has described in `loaded`. If the catalog manages it, its
/// log appears as the catalog has ratified it, and a new entry is committed through the catalog.
std::shared_ptr<Store> open_unity_store(const UnityClient& client, const FullName& name,
                                        const JsonValue& loaded);

/// The store for a new managed table, which gets its name with its first commit.
std::shared_ptr<Store> stage_unity_store(const UnityClient& client, const FullName& name);

}  // namespace deltaic
