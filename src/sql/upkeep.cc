// OPTIMIZE, REORG, VACUUM, RESTORE, GENERATE and FSCK.
#include <string>
#include <vector>

#include "base/text.h"
#include "ops/manifest.h"
#include "ops/optimize.h"
#include "ops/restore.h"
#include "ops/vacuum.h"
#include "protocol/arrow_types.h"
#include "sql/definitions.h"
#include "sql/statements.h"

namespace deltaic {
namespace {

const DataType kCount{TypeId::Long};

Name parse_table(Parser& parser) {
  parser.tokens().accept("TABLE");
  return parser.tokens().peek().kind == Token::Kind::String
             ? Name{"delta", parser.tokens().take().text}
             : parser.dotted_name();
}

BatchStream path_rows(const Store& store, const std::vector<std::string>& paths) {
  std::vector<ValueRow> rows;
  for (const std::string& path : paths) rows.push_back({store.locate(path)});
  return make_batch({{"path", {TypeId::String}}}, rows);
}

Statement parse_optimize(Parser& parser, bool purges) {
  Tokens& tokens = parser.tokens();
  const Name name = parse_table(parser);
  OptimizeOptions options{.full = tokens.accept("FULL"), .purge = purges};
  if (tokens.accept("WHERE")) options.where = parse_expression_text(parser);
  if (purges) tokens.expect("APPLY ( PURGE )");
  if (!purges && tokens.accept("ZORDER BY")) {
    for (const Name& column : parse_column_list(parser))
      options.z_order.push_back(display_name(column));
  }
  return [=](Execution& run) -> BatchStream {
    const OptimizeResult result = optimize(run.snapshot(name), options, {});
    return make_batch({{"num_removed_files", kCount}, {"num_added_files", kCount}},
                      {{Int128{result.removed_sizes.size()}, Int128{result.added_sizes.size()}}});
  };
}

Statement parse_vacuum(Parser& parser) {
  Tokens& tokens = parser.tokens();
  const Name name = parse_table(parser);
  VacuumOptions options;
  while (true) {
    if (tokens.accept("RETAIN")) {
      options.retention_hours =
          parse_number<double>(parse_string(parser, "a number of hours")).value_or(-1);
      tokens.expect("HOURS");
    } else if (tokens.accept("DRY RUN")) {
      options.dry_run = true;
    } else if (tokens.accept("LITE")) {
      options.lite = true;
    } else if (!tokens.accept("FULL")) {
      break;
    }
  }
  return [=](Execution& run) {
    VacuumOptions own = options;
    own.allow_shorter = !run.session.checks_retention;
    const auto store = run.store(name);
    return path_rows(*store, vacuum(store, own, {}, run.session.settings));
  };
}

Statement parse_restore(Parser& parser) {
  const Name name = parse_table(parser);
  parser.tokens().accept("TO");
  TableName target{name};
  parser.time_travel(target);
  if (!target.version && !target.timestamp)
    parser.tokens().expected("VERSION AS OF or TIMESTAMP AS OF");
  return [=](Execution& run) -> BatchStream {
    run.may_rerun = false;
    const RestoreResult result = restore(run.snapshot(name), *run.snapshot(target), false, {});
    return make_batch({{"num_removed_files", kCount}, {"num_restored_files", kCount}},
                      {{Int128{result.files_removed}, Int128{result.files_restored}}});
  };
}

}  // namespace

Statement parse_upkeep(Parser& parser) {
  Tokens& tokens = parser.tokens();
  if (const bool purges = tokens.accept("REORG"); purges || tokens.accept("OPTIMIZE"))
    return parse_optimize(parser, purges);
  if (tokens.accept("VACUUM")) return parse_vacuum(parser);
  if (tokens.accept("RESTORE")) return parse_restore(parser);
  if (tokens.accept("GENERATE")) {
    tokens.expect("SYMLINK_FORMAT_MANIFEST FOR");
    return [name = parse_table(parser)](Execution& run) {
      write_manifests(*run.snapshot(name));
      return no_rows();
    };
  }
  if (!tokens.accept("FSCK REPAIR")) return {};
  const Name name = parse_table(parser);
  return [name, dry_run = tokens.accept("DRY RUN")](Execution& run) {
    return path_rows(*run.store(name), repair(run.snapshot(name), dry_run, {}));
  };
}

}  // namespace deltaic
