#include "connect/delta_url.h"

#include <algorithm>
#include <string_view>

#include "base/fail.h"
#include "base/text.h"
#include "base/url.h"
#include "catalog/shared_store.h"
#include "connect/crate_client.h"

namespace deltaic {
namespace {

/// Removes and gives the `#share.schema.table` of a share's URL, before or after its query.
std::string take_shared_table(std::string& url) {
  const size_t mark = url.rfind('#');
  const size_t end = url.find('?', mark);
  if (!is_remote_url(url) || !is_shared_location(url.substr(0, end))) return "";
  std::string table = url.substr(mark, end - mark);
  url.erase(mark, table.size());
  return table;
}

}  // namespace

DeltaUrl::DeltaUrl(std::string text) : table(text) {
  const size_t scheme_end = text.find("://");
  if (scheme_end == std::string::npos) return;
  const std::string shared_table = take_shared_table(text);
  const size_t query = std::min(text.find('?'), text.size());
  Fields storage;
  for (const auto& [name, value] :
       parse_query(std::string_view(text).substr(std::min(query + 1, text.size())))) {
    if (name == "version") {
      version = parse_number<int64_t>(value);
      if (!version && value != "latest")
        fail(ErrorCode::InvalidArgument, "version is a number, not '{}'", value);
    } else if (name == "batch-size") {
      batch_size = parse_batch_size(value);
    } else if (name == "mode") {
      mode = parse_save_mode(value);
    } else if (name == "if-exists") {
      fail(ErrorCode::InvalidArgument, "if-exists belongs on the cluster's URL");
    } else {
      storage.emplace_back(name, value);
    }
  }
  std::string scheme = text.substr(0, scheme_end);
  if (scheme.ends_with("+deltalake")) scheme.resize(scheme.rfind('+'));
  const std::string place = text.substr(scheme_end + 3, query - scheme_end - 3);
  if (scheme == "file" && !storage.empty())
    fail(ErrorCode::InvalidArgument, "'{}' is not one of the options version, batch-size and mode",
         storage[0].first);
  const std::string location =
      scheme == "file"
          ? percent_decode(place)
          : scheme + "://" + place + (storage.empty() ? "" : '?' + format_query(storage));
  table = "delta." + enclose(location + shared_table, '`');
}

}  // namespace deltaic
