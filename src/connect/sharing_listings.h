#pragma once

#include <string>

#include "connect/sharing_config.h"
#include "connect/sharing_request.h"

namespace deltaic {

/// The table that a request names, in any case. Throws `TableNotFound`, as the listings do.
const SharingConfig::Table& find_table(const SharingConfig& config, const SharingRequest& request);

/// The JSON that answers a request for shares, schemas or tables.
std::string list_names(const SharingConfig& config, const SharingRequest& request);

}  // namespace deltaic
