#include "sql/named_write.h"

#include <algorithm>
#include <string_view>

#include "base/fail.h"
#include "base/text.h"
#include "catalog/locations.h"
#include "catalog/unity.h"
#include "data/table_source.h"
#include "protocol/properties.h"

namespace deltaic {
namespace {

[[noreturn]] void fail_exists(const FullName& name) {
  fail(ErrorCode::TableExists, "The table {} already exists", display_name(name));
}

WriteResult make_in_place(Execution& run, const FullName& name, const std::shared_ptr<Store>& store,
                          SaveMode mode, const TableMaker& make) {
  if (mode == SaveMode::Error) fail_exists(name);
  const SnapshotPtr base = run.try_snapshot(store);
  if (!base)
    fail(ErrorCode::TableNotFound, "The files of {} are gone from {}. Drop the table",
         display_name(name), store->locate());
  return mode == SaveMode::Ignore ? WriteResult{.version = base->version()} : make(store, base);
}

/// Moves the rows of a table that lost the race for its name into the winner.
WriteResult join_winner(Execution& run, const FullName& name, const std::shared_ptr<Store>& own,
                        const std::string& winner, SaveMode mode) {
  const Settings& settings = run.session.settings;
  if (mode == SaveMode::Overwrite) {
    fail(ErrorCode::Conflict, "Nothing was committed: {} was created at the same time",
         display_name(name));
  }
  return make_in_place(
      run, name, run.listed_store(winner), mode, [&](const auto& store, const SnapshotPtr& base) {
        const SnapshotPtr made = Snapshot::load(own, settings);
        WriteOptions options{.mode = mode};
        for (const auto& [id, transaction] : made->markers().transactions)
          options.commit.transactions.push_back(transaction);
        const TableSource rows(made);
        return write(store, base,
                     stream_source(rows, {.columns = all_columns(rows.schema())}, settings),
                     options, settings);
      });
}

/// The outcome of the write is settled, so a failure here must not change what is reported.
void discard(const Catalog& catalog, const CatalogEntry& unpublished) try {
  if (unpublished.managed) catalog.delete_files(unpublished.location);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  // No name refers to the files, so they only take space.
}

void require_same_place(const FullName& name, const Store& existing, const Store& asked,
                        SaveMode mode) {
  if (mode == SaveMode::Overwrite && existing.locate() != asked.locate())
    fail(ErrorCode::InvalidArgument, "{} is at {}. To move it, drop it first", display_name(name),
         existing.locate());
}

WriteResult make_in_unity(Execution& run, const Unity& unity, const FullName& name,
                          const std::optional<std::string>& location, SaveMode mode,
                          const TableMaker& make) {
  if (const auto existing = unity.try_open(name)) {
    if (location) require_same_place(name, *existing, *unity.prepare(name, location), mode);
    return make_in_place(run, name, existing, mode, make);
  }
  const auto store = unity.prepare(name, location);
  const WriteResult made = make(store, location ? run.try_snapshot(store) : nullptr);
  if (location) unity.adopt(name, *Snapshot::load(store, run.session.settings));
  return made;
}

void require_agreement(const Snapshot& existing, const Schema& schema,
                       const WriteOptions& options) {
  const TableDefinition& table = existing.definition();
  const auto require = [&](bool agrees, std::string_view what, std::string_view has) {
    if (!agrees)
      fail(ErrorCode::SchemaMismatch, "The table at {} has other {}: {}",
           existing.store()->locate(), what, has);
  };
  const auto is_same = [&](const Field& left, const Field& right) {
    return equals_ignoring_case(left.name, right.name) &&
           to_string(left.type) == to_string(right.type) && (left.nullable || !right.nullable);
  };
  require(schema.empty() || std::ranges::equal(schema, table.schema, is_same), "columns",
          to_string(struct_type(table.schema)));
  const auto& partitions = table.metadata.partition_columns;
  require(!options.partition_by ||
              std::ranges::equal(*options.partition_by, partitions, equals_ignoring_case),
          "partition columns", fmt::format("[{}]", join(partitions)));
  for (const auto& [key, value] : validated_properties(options.properties)) {
    const auto found = table.properties().find(key);
    require(found != table.properties().end() && found->second == value, "properties",
            fmt::format("{} is not '{}'", key, value));
  }
}

}  // namespace

WriteResult make_table(Execution& run, const Name& name, const std::optional<std::string>& location,
                       SaveMode mode, const TableMaker& make) {
  const Catalog& catalog = run.session.catalog;
  const Settings& settings = run.session.settings;
  if (is_path(name) && name[1].starts_with("uc://") && parse_url(name[1]).query.empty() &&
      run.unity()) {
    const std::string host = parse_url(name[1]).host;
    if (const auto parts = split(host, '.'); parts.size() == 3) {
      return make_in_unity(run, *run.unity(), run.session.full_name({parts.begin(), parts.end()}),
                           location, mode, make);
    }
  }
  if (is_path(name)) {
    const auto store = run.store(name);
    if (location && open_location(*location, settings)->locate() != store->locate())
      fail(ErrorCode::InvalidSql, "A table that is named by its path cannot have another LOCATION");
    const SnapshotPtr base = run.try_snapshot(store);
    if (!base) catalog.require_apart(run.entries(), store->locate(), false);
    return make(store, base);
  }
  const FullName full = run.session.full_name(name);
  if (location && is_remote_url(*location) && redact_urls(*location) != *location) {
    fail(ErrorCode::InvalidArgument,
         "A catalog does not store the options in {}. Give them to the connection instead",
         *location);
  }
  if (const auto unity = run.unity(full))
    return make_in_unity(run, *unity, full, location, mode, make);
  const FullName schema(full.begin(), full.end() - 1);
  require_entry(run.entries(), schema);
  const auto store = run.listed_store(location.value_or(catalog.new_location(full)));
  const CatalogEntry entry{store->locate(), !location};
  if (const auto existing = run.entries().find(full); existing != run.entries().end()) {
    const auto place = run.listed_store(existing->second.location);
    if (location) require_same_place(full, *place, *store, mode);
    return make_in_place(run, full, place, mode, make);
  }

  if (location) catalog.require_apart(run.entries(), entry.location, true);
  try {
    const WriteResult made = make(store, run.try_snapshot(store));
    std::string owner;
    catalog.change([&](CatalogEntries& entries) {
      require_entry(entries, schema);
      owner = entries.try_emplace(full, entry).first->second.location;
    });
    if (owner == entry.location) return made;
    const WriteResult joined = join_winner(run, full, store, owner, mode);
    discard(catalog, entry);
    return joined;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::CommitUnknown) discard(catalog, entry);
    throw;
  }
}

WriteResult create_table(Execution& run, const Name& name,
                         const std::optional<std::string>& location, const Schema& schema,
                         const WriteOptions& options, WriteIntent intent) {
  intent.replaces_table = options.mode == SaveMode::Overwrite;
  intent.operation = intent.replaces_table ? "CREATE OR REPLACE TABLE" : "CREATE TABLE";
  intent.schema = schema;
  return make_table(
      run, name, location, options.mode,
      [&](const auto& store, const SnapshotPtr& base) -> WriteResult {
        if (base && !is_path(name) && !intent.replaces_table) {
          require_agreement(*base, schema, options);
          return {.version = base->version()};
        }
        if (schema.empty())
          fail(ErrorCode::InvalidSql,
               "A new table needs columns, AS SELECT, or the LOCATION of a Delta table");
        if (!base && list_log(*store).empty() &&
            std::ranges::any_of(store->list(""), [](const auto& file) {
              return file.name.ends_with(".parquet") || file.name.find('=') != std::string::npos;
            })) {
          fail(ErrorCode::InvalidArgument,
               "{} holds Parquet files but no Delta table. Adopt them with CONVERT TO DELTA",
               store->locate());
        }
        return write(store, base, no_rows(), options, run.session.settings, intent);
      });
}

}  // namespace deltaic
