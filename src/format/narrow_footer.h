#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace deltaic {

/// Says whether a top-level column with a name, and perhaps a field id, is needed.
using ColumnChoice = std::function<bool(std::string_view name, std::optional<int32_t> id)>;

/// The footer that a file would have with only its first column and the chosen ones. Arrow takes
/// some microseconds for each column of a footer, which is most of a narrow scan of a wide table.
std::string narrow_footer(std::span<const uint8_t> footer, const ColumnChoice& is_chosen);

}  // namespace deltaic
