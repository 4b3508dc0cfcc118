#pragma once

#include <string>
#include <string_view>

#include "deltaic/actions.h"

namespace deltaic {

/// Turns a path of the log into a store's: relative to the table, absolute, or a URL.
std::string decode_path(std::string_view uri);

/// Turns a store's path into the URI that the log holds.
std::string encode_path(std::string_view path);

/// The same for an absolute path or a URL.
std::string absolute_uri(std::string_view location);

/// The Hive-style folder of a partition, with a final slash, or nothing for no partition.
std::string partition_folder(const NullableMap& values);

/// The partition values that the folders in `path` spell.
NullableMap parse_partition_folders(std::string_view path);

/// Whether the last name of a path starts with a dot or an underscore, and is no partition's.
bool is_hidden_path(std::string_view path);

}  // namespace deltaic
