#include "deltaic/connection.h"

#include <arrow/array/util.h>
#include <arrow/scalar.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "api/table_access.h"
#include "base/fail.h"
#include "data/convert.h"
#include "data/memory_source.h"
#include "data/table_source.h"
#include "ops/clone.h"
#include "ops/verify.h"
#include "protocol/arrow_types.h"
#include "sql/named_write.h"
#include "sql/statements.h"

namespace deltaic {
namespace {

Literal to_literal(const std::shared_ptr<arrow::Scalar>& scalar) {
  if (!scalar) return {};
  const Field field =
      schema_from_arrow(arrow::Schema({arrow::field("parameter", scalar->type)}))[0];
  if (!scalar->is_valid) return {field.type};
  if (!is_scalar(field.type.id))
    fail(ErrorCode::InvalidArgument, "A parameter cannot be {}", to_string(field.type));
  return {field.type,
          value_at(*convert(unwrap(arrow::MakeArrayFromScalar(*scalar, 1)), field, {}), 0)};
}

}  // namespace

Connection::Connection(std::string_view warehouse, const Settings& settings, Dialect dialect)
    : session_(std::make_shared<Session>(warehouse, settings, dialect)) {}

std::string Connection::warehouse() const { return session_->catalog.warehouse(); }

const Settings& Connection::settings() const { return session_->settings; }

void Connection::register_table(std::string_view name, const Table& table) {
  session_->set_temporary(name,
                          Resolved{std::make_shared<TableSource>(TableAccess::snapshot(table))});
}

void Connection::register_rows(std::string_view name, BatchStream rows) {
  session_->set_temporary(name, Resolved{make_memory_source(std::move(rows))});
}

BatchStream Connection::sql(std::string_view statement, const Parameters& parameters) const {
  Arguments arguments;
  for (const auto& value : parameters.positional) arguments.positional.push_back(to_literal(value));
  for (const auto& [name, value] : parameters.named) arguments.named[name] = to_literal(value);
  BatchStream result = no_rows();
  for (const Statement& one : parse_script(statement, session_->dialect, std::move(arguments))) {
    while (result.next()) {
    }
    result = execute(one, *session_);
  }
  return result;
}

void Connection::run_script(std::string_view script,
                            const std::function<void(BatchStream)>& on_result) const {
  for (const Statement& statement : parse_script(script, session_->dialect, {})) {
    if (BatchStream result = execute(statement, *session_); result.schema()->num_fields() > 0)
      on_result(std::move(result));
  }
}

bool Connection::has_table(std::string_view table) const {
  const Name name = parse_name(table);
  if (is_path(name)) return Table::exists(name[1], session_->settings);
  const FullName full = session_->full_name(name);
  return Execution(*session_).entries(full).contains(full);
}

Table Connection::table(std::string_view table, std::optional<int64_t> version) const {
  return TableAccess::wrap(Execution(*session_).snapshot(TableName{parse_name(table), version}));
}

WriteResult Connection::write(std::string_view table, BatchStream data,
                              const WriteOptions& options) const {
  Execution run(*session_);
  return make_table(run, parse_name(table), std::nullopt, options.mode,
                    [&](const auto& store, const SnapshotPtr& base) {
                      return deltaic::write(store, base, std::move(data), options,
                                            session_->settings);
                    });
}

Table Connection::create_table(std::string_view table, const Schema& schema,
                               const WriteOptions& options,
                               const std::optional<std::string>& location) const {
  Execution run(*session_);
  deltaic::create_table(run, parse_name(table), location, schema, options);
  return this->table(table);
}

Table Connection::clone(const Table& source, std::string_view table, bool shallow,
                        const WriteOptions& options) const {
  Execution run(*session_);
  make_table(run, parse_name(table), std::nullopt, options.mode,
             [&](const auto& store, const SnapshotPtr& base) {
               return clone_table(*TableAccess::snapshot(source), store, base, shallow, options);
             });
  return this->table(table);
}

Verification Connection::verify(std::string_view table, bool reads_data) const {
  return verify_table(Execution(*session_).store(parse_name(table)), reads_data,
                      session_->settings);
}

}  // namespace deltaic
