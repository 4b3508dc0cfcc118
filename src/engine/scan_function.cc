#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "engine/pushdown.h"
#include "engine/query_state.h"

namespace deltaic {
namespace {

using Function = duck::TableFunction;

constexpr size_t kChunkRows = 2048;
constexpr int kTasksPerThread = 2;

struct Bound {
  QueryState* query;
  SourcePtr source;
  size_t number;
  std::vector<Predicate> filters;
};

struct Shared {
  std::shared_ptr<arrow::Schema> schema;
  ScanTasks tasks;
  std::mutex mutex;
  size_t tasks_started = 0;
};

struct Local {
  duck::ArrowImporter importer;
  BatchIterator task;
  size_t task_number = 0;
  std::optional<duck::DataChunk> chunk;  ///< The output refers to it until the next call.
};

duck::ArrowImporter make_importer(duck::Context& context, const arrow::Schema& schema) {
  ArrowSchema exported;
  check(arrow::ExportSchema(schema, &exported));
  const std::unique_ptr<ArrowSchema, void (*)(ArrowSchema*)> owner(&exported, exported.release);
  return {context, exported, kChunkRows};
}

void bind_scan(Function::BindInput& input) {
  QueryState& query = QueryState::find(input.GetConstantArgument(0).Get<int64_t>());
  const auto number = static_cast<size_t>(input.GetConstantArgument(1).Get<int64_t>());
  const SourcePtr& source = query.sources.at(number);
  const duck::Schema columns =
      make_importer(input.GetContext(), *to_arrow(source->schema(), Layout::Views)).GetSchema();
  for (size_t i = 0; i < columns.GetFieldCount(); ++i)
    input.AddResultColumn(source->schema()[i].name, columns.GetFieldType(i));
  query.keys.note_binding(number);
  if (query.estimates_rows)
    query.guard([&] { input.SetCardinality(source->estimated_rows(), false); });
  input.SetBindData<Bound>(Bound{&query, source, number});
}

void push_filters(Function::FilterPushdownInput& input) {
  auto& bound = input.GetBindData<Bound>();
  for (size_t i = 0; i < input.GetFilterCount(); ++i) {
    Predicate filter = to_predicate(input, i, bound.source->schema());
    const auto is_stored = [&](const ColumnPath& path) {
      return bound.source->can_filter(path[0]);
    };
    if (!std::ranges::all_of(filter.columns(), is_stored) || filter.columns().empty()) continue;
    if (filter.is_exact() && bound.query->scans_own_filters) input.Accept(i);
    bound.filters.push_back(std::move(filter));
  }
  bound.query->pushed_filters[bound.number] = Predicate::all_of(bound.filters);
}

void start(Function::InitGlobalInput& input) {
  const auto& bound = input.GetBindData<Bound>();
  ScanRequest request{.filter = Predicate::all_of(bound.filters),
                      .layout = bound.source->cheapest_layout()};
  request.batch_bytes = batch_bytes_for(bound.query->settings);
  request.least_tasks = kTasksPerThread * bound.query->settings.threads;
  if (request.layout == Layout::Views) request.layout = Layout::Compact;
  for (size_t i = 0; i < input.GetColumnCount(); ++i)
    request.columns.push_back(input.GetColumnIndex(i));
  bound.query->guard([&] {
    input.SetGlobalState<Shared>(
        to_arrow(select_fields(bound.source->schema(), request.columns), request.layout),
        bound.query->keys.scan(bound.number, *bound.source, request));
  });
  input.SetMaxThreads(bound.query->settings.threads);
}

void start_thread(Function::InitLocalInput& input) {
  input.SetLocalState<Local>(
      Local{make_importer(input.GetContext(), *input.GetGlobalState<Shared>().schema)});
}

/// This thread's next batch with rows, or null when no task is left.
Batch next_batch(Shared& shared, Local& local) {
  while (true) {
    check_interrupt();
    if (!local.task) {
      const std::scoped_lock lock(shared.mutex);
      local.task = shared.tasks.next();
      if (!local.task) return nullptr;
      local.task_number = shared.tasks_started++;
    }
    Batch batch = local.task();
    if (!batch) local.task = nullptr;
    if (batch && batch->num_rows() > 0) return batch;
  }
}

void produce(Function::ExecInput& input) {
  auto& local = input.GetLocalState<Local>();
  duck::DataChunk chunk = local.importer.NextChunk();
  if (!chunk) {
    Batch batch;
    input.GetBindData<Bound>().query->guard(
        [&] { batch = next_batch(input.GetGlobalState<Shared>(), local); });
    if (!batch) return;
    ArrowArray exported;
    check(arrow::ExportRecordBatch(*batch, &exported));
    local.importer.Append(exported, true, true);
    chunk = local.importer.NextChunk();
  }
  const duck::DataChunk output = input.GetOutputChunk();
  for (size_t i = 0; i < input.GetColumnCount(); ++i) {
    output.GetVector(i).Reference(chunk.GetVector(i));
  }
  output.GetVector(0).SetSize(chunk.GetRowCount());
  local.chunk = std::move(chunk);
}

}  // namespace

void register_scan_function(duck::Connection& connection) {
  const duck::LogicalType number = connection.GetFactory().CreateType(duck::LogicalTypeId::BIGINT);
  Function scan = Function::Create(connection.GetFactory());
  scan.GetSignature().AddParameter("query", number).AddParameter("source", number);
  scan.SetName("deltaic_scan")
      .SetProjectionPushdown(true)
      .SetBindCallback(bind_scan)
      .SetFilterPushdownCallback(push_filters);
  scan.SetInitGlobalCallback(start).SetInitLocalCallback(start_thread).SetExecCallback(produce);
  scan.SetPartitionDataCallback([](Function::PartitionDataInput& input) {
    input.SetBatchIndex(input.GetLocalState<Local>().task_number);
  });
  scan.SetProgressCallback([](Function::ProgressInput& input) {
    const auto& progress = input.GetGlobalState<Shared>().tasks.progress;
    if (progress) input.SetProgress(progress().value_or(0));
  });
  connection.Register(scan);
  // It would take two scans of one source for the same, whatever filters each was given.
  connection.Execute("SET GLOBAL disabled_optimizers = 'common_subplan'").Drain();
}

}  // namespace deltaic
