#include "ops/alter.h"

#include <arrow/record_batch.h>

#include <memory>

#include "base/fail.h"
#include "base/text.h"
#include "data/table_source.h"
#include "engine/evaluate.h"
#include "engine/filtered_scan.h"
#include "ops/rerun.h"
#include "ops/row_rules.h"
#include "protocol/clustering.h"
#include "protocol/properties.h"
#include "protocol/schema_change.h"

namespace deltaic {
namespace {

/// The conditions that the new definition puts on rows and the old one did not, with their names.
using Demands = std::vector<std::pair<Expr, std::string>>;

void add_null_demands(const Schema& before, const Schema& after,
                      const std::vector<std::string>& parent, Demands& demands) {
  for (const Field& field : after) {
    const auto old = find_field(before, field.name);
    if (!old) continue;
    Expr column{.kind = Expr::Kind::Column, .names = parent};
    column.names.push_back(field.name);
    add_null_demands(before[*old].type.children, field.type.children, column.names, demands);
    if (field.nullable || !before[*old].nullable) continue;
    Expr test = Expr::call("not", {Expr::call("isnull", {column})});
    if (!parent.empty())
      test = Expr::call(
          "or",
          {std::move(test), Expr::call("isnull", {{.kind = Expr::Kind::Column, .names = parent}})});
    demands.emplace_back(std::move(test), fmt::format("NOT NULL on '{}'", join(column.names, ".")));
  }
}

void check_rows(const SnapshotPtr& base, const TableDefinition& table, Transaction& transaction) {
  Demands demands;
  add_null_demands(base->definition().schema, table.schema, {}, demands);
  for (const auto& [key, sql] : table.properties()) {
    const auto old = base->definition().properties().find(key);
    if (!key.starts_with(property::kConstraintPrefix) ||
        (old != base->definition().properties().end() && old->second == sql))
      continue;
    demands.emplace_back(parse_stored_expression(sql, table.schema, "the constraint"), sql);
  }
  for (const auto& [condition, name] : demands) {
    transaction.read_rows({});
    BatchStream rows = rows_that_fail(std::make_shared<TableSource>(base, table), condition,
                                      Dialect::Spark, base->settings());
    int64_t count = 0;
    while (const Batch batch = rows.next()) count += batch->num_rows();
    if (count > 0)
      fail(ErrorCode::ConstraintViolated, "Rows of the table violate {}: {}", name, count);
  }
}

int64_t alter_once(const SnapshotPtr& base, const std::string& operation,
                   const std::function<void(TableEdit&)>& edit, const CommitOptions& options) {
  Transaction transaction(base->store(), base, base->settings(), options);
  TableEdit changed(base);
  edit(changed);
  if (changed.cluster_by && !changed.cluster_by->empty())
    changed.metadata.configuration[kClusteringRequest] = "supported";
  const TableDefinition table =
      define_table(base->definition().protocol, changed.metadata, changed.schema);
  if (table.mapping == ColumnMapping::None && needs_column_mapping(table.schema) &&
      !needs_column_mapping(base->definition().schema)) {
    fail(ErrorCode::InvalidArgument,
         "For a name with a blank or one of ,;{{}}()=, first set the property {} to 'name'",
         property::kColumnMapping);
  }
  RowRules(table, base->settings()).validate();
  transaction.set_definition(table);
  transaction.read_rows(Predicate::any_of({}));
  check_rows(base, table, transaction);
  if (changed.cluster_by) transaction.set_domain(clustering_domain(table, *changed.cluster_by));
  if (property_flag(table.properties(), property::kRowTracking) &&
      !property_flag(base->definition().properties(), property::kRowTracking)) {
    // Added again, the present files get their row ids.
    transaction.read_everything();
    transaction.may_repeat_files();
    base->for_each_file(true, [&](AddFile&& file) {
      file.data_change = false;
      if (!file.base_row_id) transaction.add(std::move(file));
    });
  }
  return transaction.commit({operation}).version;
}

}  // namespace

int64_t alter_table(const SnapshotPtr& base, const std::string& operation,
                    const std::function<void(TableEdit&)>& edit, const CommitOptions& options) {
  return rerun_on_conflict(options, [&](bool is_rerun) {
    return alter_once(is_rerun ? Snapshot::load(base->store(), base->settings()) : base, operation,
                      edit, options);
  });
}

}  // namespace deltaic
