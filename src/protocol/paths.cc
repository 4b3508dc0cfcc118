#include "protocol/paths.h"

#include "base/text.h"

namespace deltaic {
namespace {

constexpr std::string_view kNullFolder = "__HIVE_DEFAULT_PARTITION__";
constexpr size_t kMaxFolderBytes = 255;

bool is_one_of(unsigned char byte, std::string_view set) {
  return set.find(static_cast<char>(byte)) != std::string_view::npos;
}

// Beyond Hive's set, bytes above ASCII are escaped too: a JVM in the C locale cannot open them.
bool needs_folder_escape(unsigned char byte) {
  return byte < ' ' || byte >= 0x7F || is_one_of(byte, "\"#%'*/:=?\\{[]^");
}

// No more than java.net.URI escapes. Trino spells a removed file's path that way, and compares it
// with the added one as text. A colon could be taken for the end of a scheme.
bool needs_uri_escape(unsigned char byte) {
  const auto c = static_cast<char>(byte);
  return !is_letter(c) && !is_digit(c) && !is_one_of(byte, "-._~/=!$&'()*+,;@");
}

}  // namespace

std::string decode_path(std::string_view uri) {
  for (const std::string_view prefix : {"file://localhost/", "file:///", "file:/"}) {
    if (uri.starts_with(prefix)) return percent_decode(uri.substr(prefix.size() - 1));
  }
  return percent_decode(uri);
}

std::string encode_path(std::string_view path) { return percent_encode(path, needs_uri_escape); }

std::string absolute_uri(std::string_view location) {
  if (location.starts_with('/')) return "file://" + encode_path(location);
  const size_t path = location.find('/', location.find("://") + 3);
  return std::string(location.substr(0, path)) + encode_path(location.substr(path));
}

std::string partition_folder(const NullableMap& values) {
  std::string path;
  for (const auto& [column, value] : values) {
    std::string name = percent_encode(column, needs_folder_escape) + '=';
    name += value ? percent_encode(*value, needs_folder_escape) : kNullFolder;
    // Readers take the values from the log, so a name may be cut to what file systems allow.
    path += name.substr(0, kMaxFolderBytes) + '/';
  }
  return path;
}

NullableMap parse_partition_folders(std::string_view path) {
  NullableMap values;
  auto folders = split(path, '/');
  folders.pop_back();
  for (const std::string_view folder : folders) {
    const size_t equals = folder.find('=');
    if (equals == std::string_view::npos || equals == 0) continue;
    const std::string_view value = folder.substr(equals + 1);
    values.emplace_back(percent_decode(folder.substr(0, equals)), std::nullopt);
    if (value != kNullFolder) values.back().second = percent_decode(value);
  }
  return values;
}

bool is_hidden_path(std::string_view path) {
  if (path.ends_with('/')) path.remove_suffix(1);
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.starts_with('.') ||
         (name.starts_with('_') && name.find('=') == std::string_view::npos);
}

}  // namespace deltaic
