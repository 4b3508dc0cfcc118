#pragma once

#include <memory>
#include <string>

#include "storage/bucket.h"

namespace deltaic {

/// Sends a large file in parts while it is still being written, and a small one in one request.
std::unique_ptr<FileSink> make_remote_sink(std::shared_ptr<Bucket> bucket, std::string key);

}  // namespace deltaic
