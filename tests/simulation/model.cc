#include "model.h"

#include <algorithm>

#include "log/log_files.h"

namespace deltaic::simulation {
namespace {

struct LogPath {
  std::string location;
  LogFile file;
};

std::optional<LogPath> parse_log_path(const std::string& path) {
  const size_t folder = path.find("/_delta_log/");
  if (folder == std::string::npos) return std::nullopt;
  const auto file = parse_log_name(path.substr(path.rfind('/') + 1));
  return file ? std::optional(LogPath{path.substr(0, folder), *file}) : std::nullopt;
}

std::string describe(const Rows& rows) {
  std::string text;
  for (const auto& [key, value] : rows) text += fmt::format(" {}:{}", key, value);
  return "[" + text + " ]";
}

bool is_replay(const Request& request, const Version& version) {
  if (!request.transaction) return false;
  const auto recorded = version.transactions.find(request.transaction->app_id);
  return recorded != version.transactions.end() && recorded->second >= request.transaction->version;
}

}  // namespace

Request& Model::begin(std::string table) {
  Request& request = requests_.emplace_back(Request{.table = std::move(table)});
  request.begun_at = scheduler_.true_time();
  request.catalogs = {names_};
  for (const auto& [location, history] : tables_)
    request.starts[location] = {std::ssize(history.versions) - 1, {}, history.log_removals};
  count("requests");
  return request;
}

void Model::note_written(const std::string& path, Request* author) {
  const auto entry = parse_log_path(path);
  if (entry && entry->file.kind == LogFile::Kind::Checkpoint) count("checkpoints");
  if (!entry || entry->file.kind != LogFile::Kind::Commit) return;
  count("commits");
  if (author->was_refused && (author->edit_rows || author->edit_names))
    report(path + " belongs to a request that was said to have failed");
  if (entry->location.ends_with("/_catalog")) return commit_names(entry->file.version, *author);
  commit_rows(entry->location, entry->file.version, *author);
}

void Model::note_removed(const std::string& path) {
  ++losses_;
  const auto entry = parse_log_path(path);
  count(entry ? "log files removed" : "data files removed");
  if (entry && tables_.contains(entry->location)) ++tables_[entry->location].log_removals;
}

void Model::commit_rows(const std::string& location, int64_t version, Request& author) {
  History& history = tables_[location];
  history.is_published |= location == author.table;
  const bool is_first = author.commits.insert_or_assign(location, version).second;
  if (history.is_dropped) return;
  if (version != std::ssize(history.versions)) {
    return report(fmt::format("Version {} of {} was written after version {}", version, location,
                              std::ssize(history.versions) - 1));
  }
  Version next = history.versions.empty() ? Version() : history.versions.back();
  if ((author.edit_rows && !is_first) || is_replay(author, next))
    report(fmt::format("Version {} of {} applies a request again", version, location));
  if (author.edit_rows) author.edit_rows(next.rows);
  if (author.transaction)
    next.transactions[author.transaction->app_id] = author.transaction->version;
  next.begun_at = author.begun_at;
  scheduler_.trace("  version {} must hold {}", version, describe(next.rows));
  history.versions.push_back(std::move(next));
}

void Model::commit_names(int64_t version, Request& author) {
  count("catalog changes");
  const Names before = names_;
  if (version != catalog_versions_++ || std::exchange(author.has_edited_names, true) ||
      !author.edit_names || !author.edit_names(names_))
    report(fmt::format("Version {} of the catalog cannot follow the one before", version));
  for (const auto& [name, location] : before) tables_[location].is_dropped = true;
  for (const auto& [name, location] : names_) {
    tables_[location].is_dropped = false;
    tables_[location].is_published = true;
  }
  for (Request& request : requests_) {
    if (!request.has_ended) request.catalogs.push_back(names_);
  }
}

bool Model::any_target(
    const Request& request,
    const std::function<bool(const History&, const Request::Start&)>& test) const {
  std::set<std::string> locations = {request.table};
  for (const Names& names : request.catalogs) {
    if (names.contains(request.table)) locations.insert(names.at(request.table));
  }
  return std::ranges::any_of(locations, [&](const std::string& location) {
    const auto start = request.starts.find(location);
    return tables_.contains(location) &&
           test(tables_.at(location),
                start != request.starts.end() ? start->second : Request::Start());
  });
}

bool Model::has_committed_rows(const Request& request) const {
  return request.edit_rows && std::ranges::any_of(request.commits, [&](const auto& commit) {
           return tables_.at(commit.first).is_published;
         });
}

bool Model::could_do_nothing(const Request& request) const {
  return any_target(request, [&](const History& history, const Request::Start& start) {
    const auto is_unchanged = [&](const Version& version) {
      Rows rows = version.rows;
      request.edit_rows(rows);
      return rows == version.rows || is_replay(request, version);
    };
    return history.is_dropped ||
           std::any_of(history.versions.begin() + std::max<int64_t>(start.version, 0),
                       history.versions.end(), is_unchanged);
  });
}

void Model::succeed(Request& request) {
  request.has_ended = true;
  count("acknowledged");
  if (request.edit_rows && !has_committed_rows(request) && !could_do_nothing(request))
    report("A change was acknowledged, but not committed");
  if (request.edit_names && !request.edit_rows && !request.has_edited_names)
    report("A change of the catalog was acknowledged, but not committed");
}

bool Model::is_excused(const Request& request, ErrorCode code, bool met_fault) const {
  if (any_target(request, [](const History& table, auto&) { return table.is_dropped; }))
    return true;
  const auto cannot_edit = [&](Names names) {
    return request.edit_names ? !request.edit_names(names) : !names.contains(request.table);
  };
  switch (code) {
    case ErrorCode::Storage:
    case ErrorCode::CommitUnknown:
      return met_fault;
    case ErrorCode::Conflict:
      return request.catalogs.size() > 1 || request.reads_expired_version ||
             any_target(request, [](const History& table, const Request::Start& start) {
               return std::ssize(table.versions) - 1 > start.handle_version.value_or(start.version);
             });
    case ErrorCode::Corrupt:
    case ErrorCode::VersionNotFound:
      return request.reads_expired_version ||
             any_target(request, [](const History& table, const Request::Start& start) {
               return table.log_removals > start.log_removals;
             });
    case ErrorCode::TableNotFound:
    case ErrorCode::TableExists:
      return request.table.starts_with('/') ? !request.starts.contains(request.table)
                                            : std::ranges::any_of(request.catalogs, cannot_edit);
    default:
      return false;
  }
}

void Model::refuse(Request& request, const Error& error, bool met_fault) {
  request.has_ended = true;
  request.was_refused = error.code() != ErrorCode::CommitUnknown;
  count(!request.was_refused                  ? "unknown outcomes"
        : error.code() == ErrorCode::Conflict ? "conflicts"
                                              : "other errors");
  if (!is_excused(request, error.code(), met_fault))
    report(fmt::format("Nothing explains this error: {}", error.what()));
  if (request.was_refused && has_committed_rows(request))
    report(fmt::format("A change was committed, but was said to have failed: {}", error.what()));
}

void Model::check_rows(const std::string& location, int64_t version, const Rows& rows) {
  count("versions read");
  const History& history = tables_[location];
  if (history.is_dropped && version >= std::ssize(history.versions)) return;
  if (version >= std::ssize(history.versions))
    return report(fmt::format("Version {} of {} was read, but never made", version, location));
  if (rows != history.versions[version].rows && !history.is_dropped) {
    report(fmt::format("Version {} of {} holds {}, and not {}", version, location, describe(rows),
                       describe(history.versions[version].rows)));
  }
}

void Model::check_is_latest(const Request& request, const std::string& location, int64_t version) {
  const History& opened = tables_[location];
  if (!any_target(request, [&](const History& table, const Request::Start& start) {
        return &table == &opened && (version >= start.version || table.is_dropped);
      }))
    report(
        fmt::format("Version {} of {} was not the latest of {}", version, location, request.table));
}

void Model::check_committed(const Request& request, int64_t version) {
  if (std::ranges::none_of(request.commits, [&](auto& commit) { return commit.second == version; }))
    report(fmt::format("A request was told of version {}, which it did not make", version));
}

bool Model::is_retained(const std::string& location, int64_t version) const {
  // One clock dates a file's removal, and another judges its age.
  const int64_t cutoff = scheduler_.true_time() - kFileRetention + (2 * kMostSkew);
  const std::vector<Version>& versions = tables_.at(location).versions;
  return std::all_of(versions.begin() + std::min(version + 1, std::ssize(versions)), versions.end(),
                     [&](const Version& later) { return later.begun_at > cutoff; });
}

void Model::report(const std::string& violation) {
  scheduler_.trace("VIOLATION: {}", violation);
  if (violation_.empty()) violation_ = violation;
}

}  // namespace deltaic::simulation
