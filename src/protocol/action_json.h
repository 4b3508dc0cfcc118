#pragma once

#include <string>
#include <string_view>

#include "protocol/actions.h"

namespace deltaic {

/// Parses a commit, one action a line, ignoring actions and members that it does not know.
/// `file` names it in errors.
Actions parse_actions(std::string_view text, std::string_view file);

std::string serialize_actions(const Actions& actions);

/// What a version's checksum file says about the table.
struct Checksum {
  int64_t table_size_bytes = 0;
  int64_t file_count = 0;
  std::optional<Protocol> protocol;
  std::optional<Metadata> metadata;
  std::optional<int64_t> in_commit_timestamp;
  int64_t metadata_count = 1;
  int64_t protocol_count = 1;
};

/// Nothing if the file is damaged: it only repeats what the log holds.
std::optional<Checksum> parse_checksum(std::string_view text);
std::string serialize_checksum(const Checksum& checksum);

}  // namespace deltaic
