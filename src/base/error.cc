#include "deltaic/error.h"

#include "base/url.h"

namespace deltaic {

Error::Error(ErrorCode code, const std::string& message)
    : std::runtime_error(redact_urls(message)), code_(code) {}

}  // namespace deltaic
