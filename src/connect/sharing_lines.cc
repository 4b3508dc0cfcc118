#include "connect/sharing_lines.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/text.h"
#include "net/crypto.h"
#include "protocol/features.h"
#include "protocol/properties.h"

namespace deltaic {
namespace {

constexpr size_t kIdBytes = 16;

/// A recipient builds a log of its own, which has none of these.
constexpr std::array kLogFeatures = {"v2Checkpoint", "vacuumProtocolCheck", "inCommitTimestamp",
                                     "checkpointProtection", kCatalogManaged};

/// What a reader needs. Other properties are the provider's own business.
constexpr std::array kSharedProperties = {property::kColumnMapping, property::kMaxColumnId,
                                          property::kChangeDataFeed, property::kDeletionVectors,
                                          property::kTypeWidening};

/// The feature for which the files, read as plain Parquet, would not give the table's rows.
std::optional<std::string> feature_beyond_parquet(const Offer& offer) {
  const TableDefinition& table = offer.end->definition();
  if (offer.has_deletion_vectors) return "deletionVectors";
  if (table.mapping != ColumnMapping::None ||
      offer.start->definition().mapping != ColumnMapping::None)
    return "columnMapping";
  for (const std::string& name : feature_names(table.protocol)) {
    if (name.starts_with("typeWidening") || name.starts_with("variant")) return name;
  }
  return std::nullopt;
}

void require_capable(const SharingRequest::Capabilities& client, const Offer& offer) {
  const auto require = [&](bool is_used, std::string_view feature) {
    if (is_used && !client.features.contains(to_lower(feature)))
      fail(ErrorCode::InvalidArgument,
           "The table uses {}, which the client does not name among its readerfeatures", feature);
  };
  require(offer.has_deletion_vectors, "deletionVectors");
  require(offer.end->definition().mapping != ColumnMapping::None, "columnMapping");
}

/// One action as the log spells it, with its kind as the only key.
template <class Action>
std::string in_log_form(std::vector<Action> Actions::* kind, Action action) {
  Actions actions;
  (actions.*kind).push_back(std::move(action));
  return std::string(trim(serialize_actions(actions)));
}

std::string line(const char* kind, const JsonMembers& content) {
  return to_json_object({{kind, to_json_object(content)}}) + '\n';
}

std::string id_of(const std::string& path) { return to_hex(sha256(path).substr(0, kIdBytes)); }

void write_plain_members(JsonWriter& out, const auto& file) {
  out.key("url").string(file.path).key("size").integer(
      std::optional<int64_t>(file.size).value_or(0));
  out.key("partitionValues").begin_object();
  for (const auto& [column, value] :
       std::optional<NullableMap>(file.partition_values).value_or(NullableMap()))
    out.key(column).raw(value ? to_json_string(*value) : "null");
  out.end_object();
  if constexpr (requires { file.stats; }) {
    if (file.stats) out.key("stats").string(*file.stats);
  }
}

std::string in_log_form(AddFile file) {
  file.tags.reset();
  return in_log_form(&Actions::adds, std::move(file));
}
std::string in_log_form(RemoveFile file) { return in_log_form(&Actions::removes, std::move(file)); }
std::string in_log_form(ChangeFile file) { return in_log_form(&Actions::changes, std::move(file)); }

}  // namespace

SharingLines::SharingLines(const SharingRequest& request, std::shared_ptr<const Offer> offer,
                           Signer sign)
    : offer_(std::move(offer)),
      sign_(std::move(sign)),
      is_range_(request.is_range()),
      names_versions_(request.is_about_history()),
      names_protocol_versions_(is_range_ && request.wants_earlier_protocols) {
  const SharingRequest::Capabilities& client = request.capabilities;
  is_delta_ = client.reads_delta &&
              (!client.reads_parquet || offer_->end->definition().protocol.min_reader_version > 1 ||
               feature_beyond_parquet(*offer_));
  if (is_delta_) {
    require_capable(client, *offer_);
  } else if (const auto feature = feature_beyond_parquet(*offer_)) {
    fail(ErrorCode::InvalidArgument,
         "The table uses {}, which the parquet format cannot express. Ask for responseformat=delta",
         *feature);
  }
}

std::string SharingLines::line_of(const Protocol& protocol, int64_t version) const {
  if (!is_delta_) return line("protocol", {{"minReaderVersion", "1"}});
  Protocol shared = protocol;
  for (auto* features : {&shared.reader_features, &shared.writer_features}) {
    if (*features)
      std::erase_if(**features, [](const std::string& name) {
        return std::ranges::count(kLogFeatures, name) > 0;
      });
  }
  JsonMembers content = {
      {"deltaProtocol", JsonValue(in_log_form(&Actions::protocols, shared))["protocol"].json()}};
  if (names_protocol_versions_) content["version"] = std::to_string(version);
  return line("protocol", content);
}

std::string SharingLines::line_of(Metadata metadata, int64_t version) const {
  Properties& properties = metadata.configuration;
  std::erase_if(properties, [](const auto& entry) {
    return std::ranges::count(kSharedProperties, entry.first) == 0;
  });
  if (!is_delta_)
    properties = property_flag(properties, property::kChangeDataFeed)
                     ? Properties{{"enableChangeDataFeed", "true"}}
                     : Properties();
  const JsonValue own = JsonValue(in_log_form(&Actions::metadata, std::move(metadata)))["metaData"];
  JsonMembers content = is_delta_ ? JsonMembers{{"deltaMetadata", own.json()}} : own.members();
  if (names_versions_) content["version"] = std::to_string(version);
  return line("metaData", content);
}

std::string SharingLines::head() const {
  const Snapshot& start = *offer_->start;
  // Without the earlier protocols, the last one must stand for them all.
  return line_of((names_protocol_versions_ ? start : *offer_->end).definition().protocol,
                 start.version()) +
         line_of(start.definition().metadata, start.version());
}

/// A commit can remove a file and add it with another deletion vector, and clients pair the two by
/// their URL.
const SignedUrl& SharingLines::url_of(const std::string& path, int64_t version) {
  if (std::exchange(signed_version_, version) != version || !is_range_) signed_.clear();
  const auto known = signed_.find(path);
  return (known != signed_.end() ? known : signed_.emplace(path, sign_(path)).first)->second;
}

template <class File>
void SharingLines::append_file(File file, const Offer::Item& item, std::string& out) {
  constexpr auto kKindInRange = std::same_as<File, AddFile>      ? "add"
                                : std::same_as<File, RemoveFile> ? "remove"
                                                                 : "cdf";
  JsonWriter writer(out);
  writer.begin_object().key(is_range_ && !is_delta_ ? kKindInRange : "file").begin_object();
  std::optional<int64_t> expiry;
  const auto link = [&](const char* id_key, std::string& path) {
    writer.key(id_key).string(id_of(path));
    const SignedUrl& signed_url = url_of(path, item.version);
    path = signed_url.url;
    expiry = std::min(expiry.value_or(signed_url.expires_millis), signed_url.expires_millis);
    first_expiry_ = std::min(first_expiry_.value_or(*expiry), *expiry);
  };
  link("id", file.path);
  if constexpr (requires { file.deletion_vector; }) {
    if (file.deletion_vector && file.deletion_vector->storage_type == "p")
      link("deletionVectorFileId", file.deletion_vector->path_or_inline);
  }
  writer.key("expirationTimestamp").integer(expiry.value_or(0));
  if (names_versions_) writer.key("version").integer(item.version);
  if (item.millis) writer.key("timestamp").integer(*item.millis);
  if (is_delta_) {
    writer.key("deltaSingleAction").raw(in_log_form(std::move(file)));
  } else {
    write_plain_members(writer, file);
  }
  writer.end_object().end_object();
  out += '\n';
}

void SharingLines::append(size_t item, std::string& out) {
  const Offer::Item& one = offer_->items[item];
  const auto write = [&]<class Action>(const Action& action) {
    if constexpr (requires { action.path; }) {
      append_file(action, one, out);
    } else if (is_delta_ || std::same_as<Action, Metadata>) {
      out += line_of(action, one.version);
    }
  };
  std::visit(write, one.action);
}

std::string SharingLines::last_line(JsonMembers tokens) const {
  if (first_expiry_) tokens["minUrlExpirationTimestamp"] = std::to_string(*first_expiry_);
  return line("endStreamAction", tokens);
}

}  // namespace deltaic
