#include "catalog/catalog.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <ranges>
#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "data/table_source.h"
#include "ops/clone_registry.h"
#include "ops/rerun.h"
#include "ops/write.h"
#include "protocol/arrow_types.h"
#include "protocol/paths.h"
#include "storage/options.h"

namespace deltaic {
namespace {

constexpr auto kFolder = "/_catalog";
constexpr auto kFormatKey = "deltaic.catalog.formatVersion";
constexpr auto kFormatVersion = "1";
constexpr size_t kLongestFolderPrefix = 64;
constexpr std::array kKinds = {"catalog", "schema", "table"};

enum Column : uint8_t { kCatalog, kSchema, kTable, kLocation, kManaged, kComment };

Schema catalog_schema() {
  const DataType text{TypeId::String};
  return {{"catalog", text},
          {"schema", text},
          {"table", text},
          {"location", text},
          {"managed", {TypeId::Boolean}},
          {"comment", text}};
}

bool is_plain(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

bool contains(const std::string& folder, const std::string& path) {
  return (path + '/').starts_with(folder == "/" ? folder : folder + '/');
}

/// Locations inside the warehouse are stored relative to it, so that it can be moved.
Batch to_batch(const CatalogEntries& entries, const std::string& warehouse) {
  std::vector<ValueRow> rows;
  for (const auto& [name, entry] : entries) {
    ValueRow& row = rows.emplace_back(name.begin(), name.end());
    row.resize(kLocation);
    row.emplace_back(contains(warehouse, entry.location)
                         ? entry.location.substr(warehouse.size() + 1)
                         : entry.location);
    row.emplace_back(Int128{entry.managed ? 1 : 0});
    row.emplace_back(entry.comment);
  }
  return make_batch(catalog_schema(), rows);
}

void add_entries(const arrow::RecordBatch& batch, const std::string& warehouse,
                 CatalogEntries& entries) {
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    const auto text = [&](Column column) {
      return std::get<std::string>(value_at(*batch.column(column), row).value_or(""));
    };
    FullName name = {text(kCatalog), text(kSchema), text(kTable)};
    std::erase(name, "");
    std::string location = text(kLocation);
    if (!location.empty() && !location.starts_with('/') && !is_remote_url(location))
      location.insert(0, warehouse + '/');
    entries[name] = {location, value_at(*batch.column(kManaged), row) == Value(Int128{1}),
                     text(kComment)};
  }
}

}  // namespace

std::string display_name(const FullName& name) {
  std::vector<std::string> parts;
  for (const std::string& part : name)
    parts.push_back(std::ranges::all_of(part, is_plain) ? part : enclose(part, '`'));
  return join(parts, ".");
}

bool is_within(const FullName& name, const FullName& parent) {
  return name.size() > parent.size() && std::equal(parent.begin(), parent.end(), name.begin());
}

const CatalogEntry& require_entry(const CatalogEntries& entries, const FullName& name) {
  if (const auto found = entries.find(name); found != entries.end()) return found->second;
  const FullName parent(name.begin(), name.end() - 1);
  if (!parent.empty()) require_entry(entries, parent);
  std::vector<std::string> siblings;
  for (const auto& [other, entry] : entries) {
    if (other.size() == name.size() && is_within(other, parent)) siblings.push_back(other.back());
  }
  fail(ErrorCode::TableNotFound, "There is no {} {}{}", kKinds[name.size() - 1], display_name(name),
       suggestion(name.back(), siblings));
}

struct Catalog::Version {
  std::shared_ptr<Store> store;
  SnapshotPtr snapshot;
  CatalogEntries entries;
};

Catalog::Catalog(std::string_view warehouse, const Settings& settings) : settings_(settings) {
  const char* configured = std::getenv("DELTAIC_WAREHOUSE");
  if (warehouse.empty())
    warehouse = configured != nullptr && *configured != '\0' ? configured : "deltaic-warehouse";
  settings_.storage = with_query_of(warehouse, settings.storage);
  warehouse_ = open_store(warehouse, settings_)->locate();
}

Catalog::Version Catalog::load() const {
  const auto store = open_store(warehouse_ + kFolder, settings_);
  for (SnapshotPtr snapshot = Snapshot::try_load(store, settings_); snapshot;) {
    const Properties& properties = snapshot->definition().properties();
    if (const auto format = properties.find(kFormatKey);
        format == properties.end() || format->second != kFormatVersion) {
      fail(ErrorCode::Unsupported,
           "The catalog in {} has the format {}, and this Deltaic knows only {}. Upgrade it",
           warehouse_, format == properties.end() ? "unknown" : format->second, kFormatVersion);
    }
    try {
      CatalogEntries entries;
      const TableSource source(snapshot);
      BatchStream rows =
          stream_source(source, {.columns = all_columns(source.schema())}, settings_);
      while (const Batch batch = rows.next()) add_entries(*batch, warehouse_, entries);
      return {store, snapshot, std::move(entries)};
    } catch (const Error& error) {
      // A writer deletes the file that it has replaced.
      const int64_t failed = std::exchange(snapshot, Snapshot::load(store, settings_))->version();
      if (error.code() != ErrorCode::Corrupt || snapshot->version() == failed) throw;
    }
  }
  return {store, nullptr, {{{"main"}, {}}, {{"main", "default"}, {}}}};
}

CatalogEntries Catalog::read() const { return load().entries; }

void Catalog::change(const std::function<void(CatalogEntries&)>& edit) const {
  rerun_on_conflict({}, [&](bool) {
    const Version before = load();
    CatalogEntries entries = before.entries;
    edit(entries);
    if (entries == before.entries) return;
    const WriteOptions options{.mode = SaveMode::Overwrite,
                               .properties = {{kFormatKey, kFormatVersion}}};
    write(before.store, before.snapshot, to_batch(entries, warehouse_), options, settings_,
          {.reads_table = true});
    try {
      if (before.snapshot)
        before.snapshot->for_each_file(
            false, [&](AddFile&& file) { before.store->remove(decode_path(file.path)); });
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The change stands, and the old file only takes space.
    }
  });
}

std::string Catalog::new_location(const FullName& name) const {
  std::string prefix = name.back().substr(0, kLongestFolderPrefix);
  std::ranges::replace_if(prefix, [](char c) { return !is_plain(c); }, '_');
  return fmt::format("{}/{}-{}", warehouse_, prefix, new_uuid());
}

void Catalog::require_apart(const CatalogEntries& entries, const std::string& location,
                            bool is_named) const {
  if ((is_named && contains(location, warehouse_)) || contains(warehouse_ + kFolder, location)) {
    fail(ErrorCode::InvalidArgument, "The location {} overlaps the warehouse's own files",
         location);
  }
  for (const auto& [name, entry] : entries) {
    if (entry.managed && contains(entry.location, location)) {
      fail(ErrorCode::InvalidArgument, "The location {} overlaps that of the managed table {}",
           location, display_name(name));
    }
  }
}

void Catalog::delete_files(const std::string& location) const {
  // The catalog is data too, so it is not trusted to name any other folder.
  const std::string folder = location.substr(location.rfind('/') + 1);
  if (location != warehouse_ + '/' + folder || folder.find('-') == std::string::npos) return;
  const auto store = open_store(location, settings_);
  if (store->locate() != location) return;
  const std::set<std::string> cloned = files_of_clones(*store, settings_);
  std::vector<std::string> folders = {location + '/'};
  const auto enter = [&](const std::string& path) {
    folders.push_back(path);
    return true;
  };
  std::vector<std::string> files;
  const auto collect = [&](const std::string& path, const FileInfo&) {
    if (!cloned.contains(store->locate(path)) &&
        (cloned.empty() || !path.starts_with(kClonesFolder)))
      files.push_back(path);
  };
  // The log goes first, so that no writer can commit to a table that is losing its files.
  for (const std::string& top : {fmt::format("{}/", kLogFolder), std::string()}) {
    store->walk(top, enter, collect);
    store->remove_all(std::exchange(files, {}));
  }
  store->remove_all({folders.rbegin(), folders.rend()});
}

void Catalog::delete_remains() const {
  std::set<std::string> named;
  for (const auto& [name, entry] : read()) named.insert(entry.location);
  const auto root = open_store(warehouse_, settings_);
  for (const FolderEntry& entry : root->list("")) {
    const std::string& folder = entry.name;
    if (!named.contains(root->locate(folder)) &&
        !root->list(folder + '/' + kClonesFolder).empty() &&
        root->list(fmt::format("{}/{}", folder, kLogFolder)).empty())
      delete_files(root->locate(folder));
  }
}

}  // namespace deltaic
