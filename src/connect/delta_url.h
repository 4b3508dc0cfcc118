#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "deltaic/write_options.h"

namespace deltaic {

/// The Delta side of a transfer, such as s3+deltalake://bucket/t?version=3&AWS_REGION=eu-west-1.
struct DeltaUrl {
  explicit DeltaUrl(std::string text);

  std::string table;  ///< As a `Connection` takes it, with the query's storage options.
  std::optional<int64_t> version;
  std::optional<int64_t> batch_size;
  SaveMode mode = SaveMode::Error;
};

}  // namespace deltaic
