#include "catalog/sharing_answer.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/text.h"
#include "protocol/action_json.h"

namespace deltaic {
namespace {

JsonMembers object_in(const JsonMembers& members, const std::string& key) {
  const auto found = members.find(key);
  return found == members.end() ? JsonMembers() : JsonValue(found->second).members();
}

Actions parse_action(const std::string& kind, const JsonMembers& action) {
  return parse_actions(to_json_object({{kind, to_json_object(action)}}), "from the server");
}

template <class Action>
void move_all(std::vector<Action>& from, std::vector<Action>& to) {
  std::ranges::move(from, std::back_inserter(to));
}

}  // namespace

std::string SharingAnswer::add_page(const HttpResponse& page, const std::string& table) try {
  const auto stated = parse_number<int64_t>(page.header("delta-table-version"));
  if (!stated) fail(ErrorCode::Corrupt, "it names no version");
  if (definition.protocols.empty()) version = *stated;
  std::optional<JsonMembers> end;
  for (const std::string_view line : split(page.text(), '\n')) {
    if (trim(line).empty()) continue;
    const auto wrapper = parse_json_object(line);
    if (!wrapper || end) fail(ErrorCode::Corrupt, "a line is cut short, out of place or not JSON");
    for (const auto& [kind, json] : *wrapper) {
      if (kind == "endStreamAction" && JsonValue(json)) {
        end = JsonValue(json).members();
      } else if (JsonValue(json)) {
        add_line(kind, JsonValue(json).members());
      }
    }
  }
  if (const auto failure = member_text(end.value_or(JsonMembers()), "errorMessage"))
    fail(ErrorCode::Storage, "the server failed: {}", *failure);
  if (!end &&
      to_lower(page.header("delta-sharing-capabilities")).find("includeendstreamaction=true") !=
          std::string::npos)
    fail(ErrorCode::Storage, "it lacks the last line that the server promised");
  if (definition.protocols.empty() || definition.metadata.empty())
    fail(ErrorCode::Corrupt, "it does not define the table");
  if (!end) return {};
  refresh_token = member_text(*end, "refreshToken").value_or(refresh_token);
  return member_text(*end, "nextPageToken").value_or("");
} catch (const Error& error) {
  fail(error.code(), "Cannot use the answer for {}: {}", table, error.what());
}

void SharingAnswer::add_line(const std::string& kind, const JsonMembers& content) {
  if (kind == "protocol") {
    JsonMembers protocol = object_in(content, "deltaProtocol");
    if (protocol.empty()) {
      if (member_integer(content, "minReaderVersion") != 1)
        fail(ErrorCode::Unsupported, "it needs a later version of Delta Sharing");
      protocol = {{"minReaderVersion", "1"}, {"minWriterVersion", "2"}};
    }
    definition.protocols = parse_action(kind, protocol).protocols;
  } else if (kind == "metaData") {
    const int64_t since = member_integer(content, "version").value_or(-1);
    if (since < metadata_version_) return;
    metadata_version_ = since;
    definition.metadata =
        parse_action(
            kind, content.contains("deltaMetadata") ? object_in(content, "deltaMetadata") : content)
            .metadata;
  } else if (content.contains("deltaSingleAction")) {
    for (const auto& [inner, json] : object_in(content, "deltaSingleAction")) {
      if (JsonValue(json)) add_file(content, inner, JsonValue(json).members());
    }
  } else if (kind == "file" || kind == "add" || kind == "remove" || kind == "cdf") {
    JsonMembers action = content;
    action["path"] = action["url"];
    add_file(content, kind == "file" ? "add" : kind == "cdf" ? "cdc" : kind, std::move(action));
  }
}

void SharingAnswer::add_file(const JsonMembers& wrapper, const std::string& kind,
                             JsonMembers action) {
  const auto id = member_text(wrapper, "id");
  if (!id) fail(ErrorCode::Corrupt, "a file has no id");
  action["path"] = to_json_string(link(*id, member_text(action, "path").value_or("")));
  if (JsonMembers vector = object_in(action, "deletionVector");
      !vector.empty() && member_text(vector, "storageType") != "i") {
    // Without an id of its own, a vector's file is known by the rows that it serves.
    const std::string own = fmt::format("{}-{}", *id, vector["cardinality"]);
    vector["pathOrInlineDv"] =
        to_json_string(link("vectors-" + member_text(wrapper, "deletionVectorFileId").value_or(own),
                            member_text(vector, "pathOrInlineDv").value_or("")));
    action["deletionVector"] = to_json_object(vector);
  }
  Actions parsed = parse_action(kind, action);
  const int64_t number = member_integer(wrapper, "version").value_or(-1);
  ServedLog::Entry& entry = entries[number];
  entry.version = number;
  entry.millis = member_integer(wrapper, "timestamp").value_or(entry.millis);
  move_all(parsed.adds, entry.actions.adds);
  move_all(parsed.removes, entry.actions.removes);
  move_all(parsed.changes, entry.actions.changes);
}

std::string SharingAnswer::link(const std::string& id, const std::string& url) {
  if (!url.starts_with("https://") && !url.starts_with("http://"))
    fail(ErrorCode::Corrupt, "a file's URL is not http(s)");
  // An id is any text, and this spelling of it is its own escaped form.
  std::string name =
      std::ranges::all_of(id, [](char c) { return is_letter(c) || is_digit(c) || c == '-'; })
          ? id
          : '_' + to_hex(id);
  links[name] = url;
  return name;
}

}  // namespace deltaic
