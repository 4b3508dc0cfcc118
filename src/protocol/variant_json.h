#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/value.h"

// Variants to and from JSON, and their parts, as Spark has them.

namespace deltaic {

struct VariantView {
  std::string_view metadata;
  std::string_view value;
};

/// The metadata and the value. Throws `InvalidInput` unless it is JSON with distinct keys.
std::pair<std::string, std::string> variant_from_json(std::string_view text);

std::string variant_to_json(VariantView variant);

/// Each step is a field's name or an array's index.
using VariantPath = std::vector<std::variant<std::string, size_t>>;

/// Reads such as `$.a[0]['b c']`.
VariantPath parse_variant_path(std::string_view text);

/// The value at a path, if there is one.
std::optional<std::string_view> variant_at(VariantView variant, const VariantPath& path);

/// Text that casts to the scalar type as the variant does, or fails to. Nothing for a null.
std::optional<std::string> variant_text_for(VariantView variant, TypeId type);

}  // namespace deltaic
