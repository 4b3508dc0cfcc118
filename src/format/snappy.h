#pragma once

#include <cstdint>
#include <span>

namespace deltaic {

/// Most of a scan's time is spent here. This decoder is several times as fast as Arrow's.
/// Both spans need `kSlack`. False unless `input` is well formed and fills `output` exactly.
bool snappy_decompress(std::span<const uint8_t> input, std::span<uint8_t> output);

}  // namespace deltaic
