#pragma once

// The bounds on input that docs/limits.md lists, where more than one file applies them.

#include <cstddef>

namespace deltaic {

constexpr size_t kMegabyte = size_t{1} << 20U;

/// In a table or a file, counting the fields of structs too.
constexpr size_t kMostColumns = 50'000;

constexpr int kDeepestSchema = 100;

/// Of a value in a file of JSON lines or in a message.
constexpr int kDeepestRecord = 64;

}  // namespace deltaic
