#pragma once

#include "connect/sharing_request.h"
#include "protocol/predicate.h"

namespace deltaic {

/// What a request's hints say of the rows that it needs. What cannot be understood is opaque, and
/// never an error.
Predicate hinted_filter(const SharingRequest& request, const Schema& schema);

}  // namespace deltaic
