#include "workload.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "deltaic/connection.h"
#include "protocol/properties.h"
#include "rows.h"

namespace deltaic::simulation {
namespace {

constexpr auto kPathTable = "/simulated/table";

/// Updates do not commute, so that their order shows in the result.
constexpr int64_t kModulus = 1'000'003;
int64_t mixed(int64_t value, int64_t salt) { return ((value * 7) + salt) % kModulus; }
std::string mixed_sql(std::string_view value, std::string_view salt) {
  return fmt::format("({} * 7 + {}) % {}", value, salt, kModulus);
}

struct Filter {
  std::string sql;
  std::function<bool(const Row&)> matches;
};

/// One request: each public method chooses its arguments, tells the model what they mean, and
/// calls the API.
class Client {
 public:
  Client(Scheduler& scheduler, Model& model, Plan& plan)
      : scheduler_(scheduler),
        dice_(scheduler.dice()),
        model_(model),
        plan_(plan),
        process_(*scheduler.current()),
        request_(model.begin(plan.tables[dice_.below(std::ssize(plan.tables))])) {}

  void run(std::string_view name, void (Client::*call)()) {
    process_.request = &request_;
    process_.is_killed = process_.met_fault = false;
    process_.skew = dice_.one_in(2) ? 0 : dice_.between(-kMostSkew, kMostSkew);
    scheduler_.trace("{} {}, with a clock that is {} ms off", name, request_.table, process_.skew);
    try {
      (this->*call)();
      scheduler_.trace("{}", process_.is_killed ? "dead" : "done");
      if (!process_.is_killed) model_.succeed(request_);
    } catch (const Error& error) {
      scheduler_.trace("{}", process_.is_killed ? "dead" : error.what());
      if (!process_.is_killed) model_.refuse(request_, error, process_.met_fault);
    } catch (const std::exception& error) {
      model_.report(fmt::format("The API threw something that is no Error: {}", error.what()));
    }
  }

  void append() { append_rows(new_rows(0, kKeys), plan_.creation); }

  /// All clients send the same stream, and repeat a batch until one hears that it has arrived.
  void append_once() {
    const int64_t batch = plan_.next_batch;
    WriteOptions options = plan_.creation;
    request_.transaction =
        options.commit.transactions.emplace_back(AppTransaction{"stream", batch});
    append_rows({{batch % kKeys, kModulus + batch}}, options);
    if (!process_.is_killed) plan_.next_batch = std::max(plan_.next_batch, batch + 1);
  }

  void overwrite() {
    WriteOptions options{.mode = SaveMode::Overwrite};
    const int64_t part = dice_.below(kKeys / kKeysPerPart);
    const bool is_partial = !dice_.one_in(3);
    options.dynamic_partition_overwrite =
        is_partial && plan_.creation.partition_by && dice_.one_in(2);
    if (is_partial && !options.dynamic_partition_overwrite)
      options.replace_where = fmt::format("part = {}", part);
    const Rows added = new_rows(part * kKeysPerPart, kKeysPerPart);
    request_.edit_rows = [=](Rows& rows) {
      std::erase_if(rows, [&](Row row) { return !is_partial || row.key / kKeysPerPart == part; });
      rows.insert(added.begin(), added.end());
    };
    check(open().write(to_batch(added), options));
  }

  void delete_rows() {
    const Filter filter = new_filter();
    request_.edit_rows = [=](Rows& rows) { std::erase_if(rows, filter.matches); };
    check(open().delete_rows(filter.sql));
  }

  void update() {
    const Filter filter = new_filter();
    const int64_t salt = plan_.next_value++;
    request_.edit_rows = [=](Rows& rows) {
      for (Row row : std::exchange(rows, {}))
        rows.insert({row.key, filter.matches(row) ? mixed(row.value, salt) : row.value});
    };
    check(open().update({{"value", mixed_sql("value", std::to_string(salt))}}, filter.sql));
  }

  void merge() {
    const Rows source = new_rows(0, kKeys);
    request_.edit_rows = [=](Rows& rows) {
      Rows unmatched = source;
      for (Row row : std::exchange(rows, {})) {
        if (const auto match = std::ranges::find(source, row.key, &Row::key);
            match != source.end()) {
          row.value = mixed(row.value, match->value);
          unmatched.erase(*match);
        }
        rows.insert(row);
      }
      rows.merge(unmatched);
    };
    const MergeClause matched{.assignments = {{{"value", mixed_sql("t.value", "s.value")}}}};
    const MergeClause unmatched{MergeClause::When::NotMatched, MergeClause::Action::Insert};
    check(open().merge(to_batch(source), {"t.key = s.key", "s", "t", {matched, unmatched}}));
  }

  void insert_select() {
    const Filter filter = new_filter();
    const int64_t salt = plan_.next_value++;
    request_.edit_rows = [=](Rows& rows) {
      for (const Row row : Rows(rows)) {
        if (filter.matches(row)) rows.insert({row.key, mixed(row.value, salt)});
      }
    };
    connection_.sql(fmt::format(
        "INSERT INTO {0} SELECT key, part, {1} FROM {0} WHERE {2}",
        request_.table == kPathTable ? fmt::format("delta.`{}`", kPathTable) : request_.table,
        mixed_sql("value", std::to_string(salt)), filter.sql));
  }

  void restore() {
    const Table table = open();
    const Table earlier = travel(table);
    const std::vector<Version>& versions = model_.tables().at(table.location()).versions;
    if (earlier.version() >= std::ssize(versions)) return;
    request_.edit_rows = [restored = versions[earlier.version()].rows](Rows& rows) {
      rows = restored;
    };
    model_.check_committed(request_, table.restore(earlier).version);
  }

  void alter() {
    const auto* key = dice_.pick({property::kDeletionVectors, property::kChangeDataFeed,
                                  property::kInCommitTimestamps, property::kRowTracking});
    const auto* value = dice_.pick({"true", "true", "false"});
    request_.edit_rows = [](Rows&) {};
    model_.check_committed(request_, open().alter({.properties = {{key, value}}}));
  }

  void optimize() {
    const bool purges = dice_.one_in(4);
    open().optimize({.purge = purges});
  }

  void vacuum() {
    const bool is_lite = dice_.one_in(4);
    open().vacuum({.lite = is_lite});
  }

  void checkpoint() { open().create_checkpoint(); }
  void clean_up_log() { open().clean_up_log(); }

  void compact_log() {
    const Table table = open();
    if (table.version() == 0) return;
    const int64_t first = dice_.below(table.version());
    request_.reads_expired_version |= !model_.is_retained(table.location(), first - 1);
    table.compact_log(first, dice_.between(first + 1, table.version()));
  }

  void read() {
    const Table latest = open();
    const Table table = dice_.one_in(3) ? travel(latest) : latest;
    const Rows rows = read_rows(table);
    if (!process_.is_killed) model_.check_rows(table.location(), table.version(), rows);
  }

  void rename() {
    const std::string from = request_.table;
    const std::string to = from == "a" ? "b" : "a";
    request_.edit_names = [=](Names& names) {
      if (!names.contains(from) || !names.try_emplace(to, names.at(from)).second) return false;
      return names.erase(from) > 0;
    };
    connection_.sql(fmt::format("ALTER TABLE {} RENAME TO {}", from, to));
  }

  void drop() {
    request_.edit_names = [name = request_.table](Names& names) { return names.erase(name) > 0; };
    connection_.sql("DROP TABLE " + request_.table);
  }

 private:
  /// The latest version, or one that was opened some time ago.
  Table open() {
    if (!plan_.old_handles.empty() && dice_.one_in(4)) {
      const Table& table = plan_.old_handles[dice_.below(std::ssize(plan_.old_handles))];
      scheduler_.trace("  from a handle on version {}", table.version());
      request_.starts.at(kPathTable).handle_version = table.version();
      request_.reads_expired_version = !model_.is_retained(kPathTable, table.version()) ||
                                       model_.tables().at(kPathTable).log_removals > 0;
      return table;
    }
    const Table table = connection_.table(request_.table);
    model_.check_is_latest(request_, table.location(), table.version());
    if (request_.table == kPathTable) plan_.old_handles.push_back(table);
    return table;
  }

  Table travel(const Table& table) {
    const int64_t version = dice_.between(0, table.version());
    scheduler_.trace("  to version {}", version);
    request_.reads_expired_version |= !model_.is_retained(table.location(), version);
    return table.at_version(version);
  }

  /// With distinct keys.
  Rows new_rows(int64_t first_key, int64_t keys) {
    Rows rows;
    const int64_t start = dice_.below(keys);
    for (int64_t i = dice_.between(1, 3); i > 0; --i)
      rows.insert({first_key + ((start + i) % keys), plan_.next_value++});
    return rows;
  }

  /// On a column with statistics, on the partition, or one that only DuckDB can judge.
  Filter new_filter() {
    const int64_t key = dice_.below(kKeys);
    const Filter filter = dice_.pick<Filter>({
        {fmt::format("key = {}", key), [=](Row row) { return row.key == key; }},
        {fmt::format("key >= {}", key), [=](Row row) { return row.key >= key; }},
        {fmt::format("part = {}", key / kKeysPerPart),
         [=](Row row) { return row.key / kKeysPerPart == key / kKeysPerPart; }},
        {fmt::format("value % 3 = {}", key % 3), [=](Row row) { return row.value % 3 == key % 3; }},
    });
    scheduler_.trace("  where {}", filter.sql);
    return filter;
  }

  /// It makes the table if there is none.
  void append_rows(const Rows& added, const WriteOptions& options) {
    request_.edit_rows = [=](Rows& rows) { rows.insert(added.begin(), added.end()); };
    request_.edit_names = [&request = request_](Names& names) {
      return request.commits.size() == 1 &&
             names.try_emplace(request.table, request.commits.begin()->first).second;
    };
    check(!plan_.old_handles.empty() && dice_.one_in(2)
              ? open().write(to_batch(added), options)
              : connection_.write(request_.table, to_batch(added), options));
  }

  void check(const WriteResult& result) {
    if (result.committed) model_.check_committed(request_, result.version);
  }

  void check(const ChangeResult& result) {
    if (result.rows_deleted + result.rows_inserted + result.rows_updated > 0)
      model_.check_committed(request_, result.version);
  }

  Scheduler& scheduler_;
  Dice& dice_;
  Model& model_;
  Plan& plan_;
  Process& process_;
  Request& request_;
  Connection connection_{kWarehouse, simulated_settings()};
};

struct Kind {
  std::string_view name;
  void (Client::*call)();
  int weight;
  bool needs_catalog = false;
};

constexpr std::array<Kind, 17> kKinds = {{
    {"append", &Client::append, 3},
    {"append once", &Client::append_once, 3},
    {"overwrite", &Client::overwrite, 2},
    {"delete", &Client::delete_rows, 4},
    {"update", &Client::update, 2},
    {"merge", &Client::merge, 1},
    {"insert from itself", &Client::insert_select, 1},
    {"restore", &Client::restore, 2},
    {"alter", &Client::alter, 1},
    {"optimize", &Client::optimize, 2},
    {"vacuum", &Client::vacuum, 3},
    {"checkpoint", &Client::checkpoint, 1},
    {"clean up the log", &Client::clean_up_log, 2},
    {"compact the log", &Client::compact_log, 1},
    {"read", &Client::read, 2},
    {"rename", &Client::rename, 4, true},
    {"drop", &Client::drop, 3, true},
}};

}  // namespace

Plan::Plan(Scheduler& scheduler) : creation{.mode = SaveMode::Append}, kinds{0} {
  Dice& dice = scheduler.dice();
  const bool uses_catalog = dice.one_in(5);
  tables = uses_catalog ? std::vector<std::string>{"a", "b"} : std::vector<std::string>{kPathTable};
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    if ((uses_catalog || !kKinds[kind].needs_catalog) && dice.one_in(2))
      kinds.insert(kinds.end(), kKinds[kind].weight, kind);
  }
  if (dice.one_in(2)) creation.partition_by = {"part"};
  Properties& properties = creation.properties;
  properties[property::kCheckpointInterval] = dice.pick({"3", "5", "10", "100"});
  properties[property::kDeletedFileRetention] =
      fmt::format("interval {} hours", kFileRetention / kHour);
  properties[property::kLogRetention] = dice.pick({"interval 1 days", "interval 3 days"});
  if (dice.one_in(2)) properties[property::kDeletionVectors] = "true";
  for (const char* feature :
       {property::kChangeDataFeed, property::kInCommitTimestamps, property::kRowTracking}) {
    if (dice.one_in(6)) properties[feature] = "true";
  }
  if (dice.one_in(8)) properties[property::kCheckpointPolicy] = "v2";
  if (dice.one_in(8)) properties[property::kColumnMapping] = "name";
  scheduler.trace("tables {}have {}", creation.partition_by ? "are partitioned and " : "",
                  properties);
}

void make_append(Scheduler& scheduler, Model& model, Plan& plan) {
  Client(scheduler, model, plan).run(kKinds[0].name, kKinds[0].call);
}

void make_request(Scheduler& scheduler, Model& model, Plan& plan) {
  const Kind& kind = kKinds[plan.kinds[scheduler.dice().below(std::ssize(plan.kinds))]];
  Client(scheduler, model, plan).run(kind.name, kind.call);
}

}  // namespace deltaic::simulation
