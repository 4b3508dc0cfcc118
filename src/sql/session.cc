#include "sql/session.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "catalog/locations.h"
#include "catalog/trust.h"
#include "catalog/unity.h"
#include "data/table_source.h"
#include "files/sources.h"
#include "log/history.h"
#include "sql/reports.h"

namespace deltaic {

bool is_path(const Name& name) {
  return name.size() == 2 && equals_ignoring_case(name[0], "delta");
}

FullName Session::full_name(const Name& name, size_t length) const {
  if (name.size() > length || std::ranges::count(name, "") > 0 || is_file_path(name) ||
      is_path(name)) {
    fail(ErrorCode::InvalidSql, "'{}' is not the name of a {}", join(name, "."),
         length == 3 ? "table in the catalog" : "schema");
  }
  const std::scoped_lock lock(mutex_);
  FullName full(current_.begin(), current_.begin() + static_cast<int>(std::min(length - name.size(),
                                                                               current_.size())));
  for (const std::string& part : name) full.push_back(fold_case(part));
  return full;
}

void Session::use(FullName schema) {
  const std::scoped_lock lock(mutex_);
  current_ = std::move(schema);
}

std::optional<Resolved> Session::find_temporary(const Name& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = temporary_.find(fold_case(join(name, ".")));
  if (found == temporary_.end()) return std::nullopt;
  return found->second;
}

std::vector<std::string> Session::temporary_names() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> names;
  for (const auto& [name, content] : temporary_) names.push_back(name);
  return names;
}

void Session::set_temporary(std::string_view name, std::optional<Resolved> content) {
  // The replaced one is released outside the lock, as its rows may belong to another runtime.
  decltype(temporary_)::node_type replaced;
  const std::scoped_lock lock(mutex_);
  replaced = temporary_.extract(fold_case(name));
  if (content) temporary_[fold_case(name)] = *std::move(content);
}

const CatalogEntries& Execution::entries() {
  if (!entries_) entries_ = session.catalog.read();
  return *entries_;
}

std::shared_ptr<const Unity> Execution::unity(const FullName& name) {
  const auto client = UnityClient::attach(session.settings);
  if (!client) return nullptr;
  const auto attached = std::make_shared<Unity>(*client);
  if (!unity_catalogs_) unity_catalogs_ = attached->entries({});
  return name.empty() || unity_catalogs_->contains({name[0]}) ? attached : nullptr;
}

CatalogEntries Execution::entries(const FullName& scope) {
  const auto attached = unity(scope);
  CatalogEntries found = attached ? attached->entries(scope) : entries();
  if (scope.empty()) found.insert(entries().begin(), entries().end());
  return found;
}

std::shared_ptr<Store> Execution::store(const Name& name) {
  if (is_path(name)) return open_location(name[1], session.settings);
  if (session.find_temporary(name))
    fail(ErrorCode::InvalidSql, "'{}' is a temporary view, not a Delta table", join(name, "."));
  const FullName full = session.full_name(name);
  if (const auto attached = unity(full)) return attached->open(full);
  return listed_store(require_entry(entries(), full).location);
}

std::shared_ptr<Store> Execution::listed_store(const std::string& location) const {
  require_trusted(location, session.catalog.warehouse(), session.settings);
  return open_location(location, session.settings);
}

bool Execution::is_managed(const Name& name) {
  if (is_path(name)) return false;
  const FullName full = session.full_name(name);
  return require_entry(entries(full), full).managed;
}

SnapshotPtr Execution::try_snapshot(const std::shared_ptr<Store>& store) {
  const auto [entry, is_new] = snapshots_.try_emplace(store->locate());
  if (is_new) entry->second = Snapshot::try_load(store, session.settings);
  return entry->second;
}

SnapshotPtr Execution::snapshot(const Name& name) {
  const auto place = store(name);
  const SnapshotPtr found = try_snapshot(place);
  return found ? found : Snapshot::load(place, session.settings);
}

SnapshotPtr Execution::snapshot(const TableName& table) {
  if (table.version) return Snapshot::load(store(table.parts), session.settings, table.version);
  if (!table.timestamp) return snapshot(table.parts);
  return snapshot_at(store(table.parts), session.settings,
                     format_value(table.timestamp->value.value_or(""), table.timestamp->type),
                     false);
}

Resolved Execution::resolve(const TableName& table) {
  if (table.report != TableName::Report::None) return {report(*this, table)};
  const bool travels = table.version || table.timestamp;
  if (is_file_path(table.parts) && !travels) {
    FileOptions options{.format = table.parts[0]};
    for (const auto& [name, value] : table.options) options.set(name, value);
    if (!table.options.empty()) return {open_files({table.parts[1]}, options, session.settings)};
    SourcePtr& files = files_[table.parts];
    if (!files) files = open_files({table.parts[1]}, options, session.settings);
    return {files};
  }
  if (!table.options.empty())
    fail(ErrorCode::InvalidSql, "Only files take the option '{}'", table.options.begin()->first);
  if (auto temporary = session.find_temporary(table.parts); temporary && !travels)
    return *temporary;
  const SnapshotPtr found = snapshot(table);
  if (!travels) read_.insert(found->store()->locate());
  return {std::make_shared<TableSource>(found)};
}

bool is_file_path(const Name& name) {
  const std::string format = name.size() == 2 ? to_lower(name[0]) : "";
  return format == "parquet" || format == "csv" || format == "json";
}

}  // namespace deltaic
