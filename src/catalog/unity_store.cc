#include "catalog/unity_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/text.h"
#include "catalog/unity_requests.h"
#include "log/history.h"
#include "protocol/properties.h"
#include "storage/forwarding_store.h"

namespace deltaic {
namespace {

constexpr auto kStagedFolder = "_delta_log/_staged_commits/";

/// A managed table keeps these through a REPLACE or an UNSET.
constexpr std::array kKeptProperties = {property::kCatalogTableId,   property::kInCommitTimestamps,
                                        property::kCheckpointPolicy, property::kDeletionVectors,
                                        property::kStatsAsJson,      property::kStatsAsStruct};

std::optional<LogFile> log_file_at(std::string_view path) {
  if (!path.starts_with(kLogFolder)) return std::nullopt;
  return parse_log_name(path.substr(std::min(kLogFolder.size() + 1, path.size())));
}

/// A table opens again by its name, which brings new credentials.
std::string address_of(const FullName& name) { return "uc://" + join(name, "."); }

class ManagedStore final : public AddressedStore {
 public:
  ManagedStore(UnityClient client, const FullName& name, std::shared_ptr<Store> files,
               std::string id, std::string location, Properties demands)
      : AddressedStore(std::move(files), address_of(name)),
        name_(name),
        client_(std::move(client)),
        id_(std::move(id)),
        location_(std::move(location)),
        demands_(std::move(demands)) {}

  /// Takes in the catalog's description of the table.
  void learn(const JsonValue& loaded) const {
    if (loaded["metadata"]["table-uuid"].text() != id_)
      fail(ErrorCode::TableNotFound, "{} was dropped, and another table has its name",
           display_name(name_));
    const int64_t latest = loaded["latest-table-version"].integer().value_or(0);
    const std::scoped_lock lock(mutex_);
    if (latest < state_.latest) return;
    state_ = {latest, latest + 1, loaded["metadata"]["properties"]};
    for (const JsonValue& commit : loaded["commits"].items()) {
      const int64_t version = commit["version"].integer().value_or(0);
      const std::string name = commit["file-name"].text();
      state_.first_unpublished = std::min(state_.first_unpublished, version);
      staged_[version] = {kStagedFolder + name.substr(name.rfind('/') + 1), false,
                          FileInfo{commit["file-size"].integer().value_or(0),
                                   commit["file-modification-timestamp"].integer().value_or(0)}};
    }
  }

  [[nodiscard]] std::optional<Properties> catalog_demands() const override { return demands_; }

  [[nodiscard]] std::vector<FolderEntry> list(std::string_view folder,
                                              std::string_view from) const override {
    if (folder != kLogFolder) return inner().list(folder, from);
    // The catalog goes first, so that a commit which it has forgotten is in the listing.
    const int64_t latest = refresh().latest;
    std::map<std::string, FolderEntry> by_name;
    for (const FolderEntry& entry : inner().list(folder, from)) {
      if (const auto file = parse_log_name(entry.name); !file || file->last_version <= latest)
        by_name[entry.name] = entry;
    }
    const std::scoped_lock lock(mutex_);
    for (const auto& [version, staged] : staged_) {
      const std::string name = commit_path(version).substr(kLogFolder.size() + 1);
      if (version <= latest && name >= from) by_name[name] = {name, false, staged.info};
    }
    std::vector<FolderEntry> entries;
    for (auto& [name, entry] : by_name) entries.push_back(std::move(entry));
    return entries;
  }

  [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const override {
    const auto file = resolve(path);
    if (!file) return std::nullopt;
    return file->info ? file->info : inner().stat(file->name);
  }

  [[nodiscard]] BufferPtr read(std::string_view path) const override {
    const auto file = resolve(path);
    return file ? inner().read(file->name) : nullptr;
  }

  bool put_if_absent(std::string_view path, std::span<const BufferPtr> parts) override {
    const auto file = log_file_at(path);
    if (file && file->kind == LogFile::Kind::Commit) {
      const BufferPtr entry = unwrap(arrow::ConcatenateBuffers({parts.begin(), parts.end()}));
      return file->version == 0 ? create_table(entry) : commit(file->version, entry);
    }
    // A checkpoint or a compaction may cover only published commits.
    if (file && file->last_version >= state().first_unpublished) publish();
    return inner().put_if_absent(path, parts);
  }

 private:
  struct State {
    int64_t latest = -1;  ///< Stays so until a staged table has been created.
    int64_t first_unpublished = 0;
    JsonValue properties;
  };

  State state() const {
    const std::scoped_lock lock(mutex_);
    return state_;
  }

  State refresh() const {
    if (state().latest < 0) return state();
    const HttpResponse response = client_.call("GET", UnityClient::path_of(name_));
    if (response.status == 404)
      fail(ErrorCode::TableNotFound, "{} was dropped or renamed", display_name(name_));
    learn(require_ok(response, "load " + display_name(name_)).json());
    return state();
  }

  /// Where a file really is. Nothing for a commit that the catalog has not ratified.
  std::optional<FolderEntry> resolve(std::string_view path) const {
    if (const auto file = log_file_at(path); file && file->kind == LogFile::Kind::Commit) {
      if (file->version > state().latest && file->version > refresh().latest) return std::nullopt;
      const std::scoped_lock lock(mutex_);
      if (staged_.contains(file->version)) return staged_.at(file->version);
    }
    return FolderEntry{std::string(path)};
  }

  bool create_table(const BufferPtr& entry) {
    const Actions actions = parse_actions(view_of(*entry), commit_path(0));
    inner().put(commit_path(0), {&entry, 1});
    const std::string body =
        unity_creation(name_[2], location_, true, actions, in_commit_timestamp(actions, 0));

    try {
      const HttpResponse response =
          client_.call("POST", UnityClient::path_of({name_[0], name_[1]}) + "/tables", body,
                       HttpRequest::Kind::Commit);
      if (response.status == 409)
        fail(ErrorCode::TableExists, "The table {} was created at the same time",
             display_name(name_));
      learn(require_ok(response, "create " + display_name(name_)).json());
    } catch (const Error& error) {
      if (error.code() != ErrorCode::CommitUnknown) throw;
      if (!turns_out_created()) throw;
    }
    return true;
  }

  bool turns_out_created() const try {
    learn(require_ok(client_.call("GET", UnityClient::path_of(name_)), "load the table").json());
    return true;
  } catch (const Error&) {
    return false;
  }

  bool commit(int64_t version, const BufferPtr& entry) {
    const State known = state().latest < version - 1 ? refresh() : state();
    if (known.latest >= version) return false;
    if (known.first_unpublished < version) try_to_publish();
    const Actions actions = parse_actions(view_of(*entry), commit_path(version));
    const std::string name = fmt::format("{:020}.{}.json", version, new_uuid());
    const auto sink = inner().create(kStagedFolder + name);
    sink->append({&entry, 1});
    const FileInfo info = sink->finish();
    std::vector<std::string> updates = unity_updates(actions, known.properties);
    updates.push_back(fmt::format(
        R"({{"action":"add-commit","commit":{{"version":{},"timestamp":{},"file-name":"{}","file-size":{},"file-modification-timestamp":{}}}}})",
        version, in_commit_timestamp(actions, version), name, info.size, info.modified_millis));
    const HttpResponse response = update(updates, HttpRequest::Kind::Commit);
    if (response.status == 409) return false;
    require_ok(response, "commit to " + display_name(name_));
    try_to_publish(response.json());
    return true;
  }

  [[nodiscard]] HttpResponse update(const std::vector<std::string>& updates,
                                    HttpRequest::Kind kind) const {
    return client_.call(
        "POST", UnityClient::path_of(name_),
        fmt::format(
            R"({{"requirements":[{{"type":"assert-table-uuid","uuid":{}}}],"updates":[{}]}})",
            to_json_string(id_), join(updates, ",")),
        kind);
  }

  /// Copies the ratified commits into the log in order, and only then lets the catalog forget them.
  void publish() {
    const State known = state();
    if (known.first_unpublished > known.latest) return;
    for (int64_t version = known.first_unpublished; version <= known.latest; ++version) {
      const BufferPtr entry = read(commit_path(version));
      if (!entry)
        fail(ErrorCode::Corrupt, "The staged commit {} of {} is missing", version,
             display_name(name_));
      inner().put(commit_path(version), {&entry, 1});
    }
    const std::string notice =
        fmt::format(R"({{"action":"set-latest-backfilled-version","latest-published-version":{}}})",
                    known.latest);
    learn(require_ok(update({notice}, {}), "publish the commits of " + display_name(name_)).json());
  }

  void try_to_publish(const JsonValue& loaded = JsonValue()) try {
    if (loaded) learn(loaded);
    publish();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // The commits stand, and the next writer publishes them.
  }

  FullName name_;
  UnityClient client_;
  std::string id_;
  std::string location_;
  Properties demands_;
  mutable std::mutex mutex_;
  mutable State state_;
  mutable std::map<int64_t, FolderEntry>
      staged_;  ///< The catalog's files, which outrank the log's.
};

}  // namespace

std::shared_ptr<Store> open_unity_store(const UnityClient& client, const FullName& name,
                                        const JsonValue& loaded) {
  const JsonValue metadata = loaded["metadata"];
  const JsonValue properties = metadata["properties"];
  const std::string location = metadata["location"].text();
  auto files = client.open(location, UnityClient::path_of(name) + "/credentials");
  if (!properties["delta.feature.catalogManaged"])
    return std::make_shared<AddressedStore>(std::move(files), address_of(name));
  Properties demands;
  for (const char* key : kKeptProperties) {
    if (properties[key]) demands[key] = properties[key].text();
  }
  const auto store = std::make_shared<ManagedStore>(
      client, name, std::move(files), metadata["table-uuid"].text(), location, demands);
  store->learn(loaded);
  return store;
}

std::shared_ptr<Store> stage_unity_store(const UnityClient& client, const FullName& name) {
  const std::string path = UnityClient::path_of({name[0], name[1]}) + "/staging-tables";
  const JsonValue staged = require_ok(client.call("POST", path, to_json_texts({{"name", name[2]}})),
                                      "create " + display_name(name))
                               .json();
  const std::string id = staged["table-id"].text();
  const std::string location = staged["location"].text();
  Properties demands;
  for (const auto& [key, json] : staged["required-properties"].members()) {
    if (const JsonValue value(json); value) demands[key] = value.text();
  }
  for (const JsonValue& feature : staged["required-protocol"]["writer-features"].items())
    demands[std::string(property::kFeaturePrefix) + feature.text()] = "supported";
  auto files = client.open(
      location, fmt::format("/delta/v1/staging-tables/{}/credentials", escape_component(id)));
  return std::make_shared<ManagedStore>(client, name, std::move(files), id, location, demands);
}

}  // namespace deltaic
