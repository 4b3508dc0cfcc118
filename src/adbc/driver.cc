// The ADBC driver: Deltaic's stable C interface. Each function returns a status, and never throws.

#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
// After Arrow's, whose definitions of the C data interface are complete.
#include <arrow-adbc/adbc.h>

#include <cstring>

#include "adbc/metadata.h"
#include "adbc/statement.h"
#include "base/arrow.h"
#include "base/fail.h"
#include "base/text.h"

namespace deltaic {
namespace {

struct Database {
  std::string warehouse;
  Settings settings;
};

struct Link {
  std::optional<Connection> connection;
};

AdbcStatusCode status_for(ErrorCode code) {
  switch (code) {
    case ErrorCode::TableNotFound:
    case ErrorCode::VersionNotFound:
      return ADBC_STATUS_NOT_FOUND;
    case ErrorCode::TableExists:
      return ADBC_STATUS_ALREADY_EXISTS;
    case ErrorCode::InvalidArgument:
    case ErrorCode::InvalidSql:
      return ADBC_STATUS_INVALID_ARGUMENT;
    case ErrorCode::ConstraintViolated:
      return ADBC_STATUS_INTEGRITY;
    case ErrorCode::Unsupported:
      return ADBC_STATUS_NOT_IMPLEMENTED;
    case ErrorCode::Conflict:
      return ADBC_STATUS_INVALID_STATE;
    case ErrorCode::CommitUnknown:
      return ADBC_STATUS_UNKNOWN;
    case ErrorCode::Storage:
      return ADBC_STATUS_IO;
    case ErrorCode::Forbidden:
      return ADBC_STATUS_UNAUTHORIZED;
    case ErrorCode::Cancelled:
      return ADBC_STATUS_CANCELLED;
    default:
      return ADBC_STATUS_INVALID_DATA;
  }
}

AdbcStatusCode report(AdbcError* error, AdbcStatusCode status, const char* message) noexcept {
  if (error == nullptr) return status;
  if (error->release != nullptr) error->release(error);
  error->message = strdup(message);
  error->release = [](AdbcError* self) {
    std::free(std::exchange(self->message, nullptr));
    self->release = nullptr;
  };
  return status;
}

template <class Body>
AdbcStatusCode guarded(AdbcError* error, Body body) noexcept try {
  body();
  return ADBC_STATUS_OK;
} catch (const Error& failure) {
  return report(error, status_for(failure.code()), failure.what());
} catch (const std::exception& failure) {
  return report(error, ADBC_STATUS_INTERNAL, failure.what());
} catch (...) {
  return report(error, ADBC_STATUS_INTERNAL, "An unknown failure");
}

template <class State, class Handle>
State& state_of(Handle* handle) {
  if (handle == nullptr || handle->private_data == nullptr)
    fail(ErrorCode::InvalidArgument, "The handle is not open");
  return *static_cast<State*>(handle->private_data);
}

template <class State, class Handle>
AdbcStatusCode create(Handle* handle, AdbcError* error) {
  return guarded(error, [&] { handle->private_data = new State(); });
}

template <class State, class Handle>
AdbcStatusCode release(Handle* handle, AdbcError* error) {
  return guarded(error, [&] {
    delete &state_of<State>(handle);
    handle->private_data = nullptr;
  });
}

Connection& connection_of(AdbcConnection* handle) {
  auto& connection = state_of<Link>(handle).connection;
  if (!connection) fail(ErrorCode::InvalidArgument, "The connection is not initialised");
  return *connection;
}

std::optional<std::string> optional_text(const char* text) {
  return text != nullptr ? std::optional(text) : std::nullopt;
}
std::string text_of(const char* text) { return optional_text(text).value_or(""); }

void give(BatchStream rows, ArrowArrayStream* out) {
  check(arrow::ExportRecordBatchReader(std::move(rows).into_reader(), out));
}

void add_database_calls(AdbcDriver& driver) {
  driver.DatabaseNew = create<Database>;
  driver.DatabaseRelease = release<Database>;
  driver.DatabaseInit = [](AdbcDatabase* handle, AdbcError* error) {
    return guarded(error, [&] {
      Connection(state_of<Database>(handle).warehouse, state_of<Database>(handle).settings);
    });
  };
  driver.DatabaseSetOption = [](AdbcDatabase* handle, const char* name, const char* given,
                                AdbcError* error) {
    return guarded(error, [&] {
      auto& [warehouse, settings] = state_of<Database>(handle);
      const std::string key = text_of(name);
      const std::string value = text_of(given);
      if (key == "uri") {
        warehouse = value;
      } else if (key == "threads") {
        settings.threads = parse_number<int>(value).value_or(0);
      } else if (key == "memory_limit") {
        settings.memory_limit = parse_byte_size(value);
      } else {
        settings.storage[key] = value;
      }
    });
  };
}

void set_connection_option(AdbcConnection* handle, const std::string& key,
                           const std::string& value) {
  if (key == ADBC_CONNECTION_OPTION_AUTOCOMMIT && value == ADBC_OPTION_VALUE_ENABLED) return;
  const bool is_catalog = key == ADBC_CONNECTION_OPTION_CURRENT_CATALOG;
  if (!is_catalog && key != ADBC_CONNECTION_OPTION_CURRENT_DB_SCHEMA)
    fail(ErrorCode::Unsupported, "Cannot set {} to {}. Each statement is a transaction of its own",
         key, value);
  connection_of(handle).sql((is_catalog ? "USE CATALOG " : "USE SCHEMA ") + enclose(value, '`'));
}

void add_connection_calls(AdbcDriver& driver) {
  driver.ConnectionNew = create<Link>;
  driver.ConnectionRelease = release<Link>;
  driver.ConnectionInit = [](AdbcConnection* handle, AdbcDatabase* database, AdbcError* error) {
    return guarded(error, [&] {
      state_of<Link>(handle).connection.emplace(state_of<Database>(database).warehouse,
                                                state_of<Database>(database).settings);
    });
  };
  driver.ConnectionSetOption = [](AdbcConnection* handle, const char* key, const char* value,
                                  AdbcError* error) {
    return guarded(error, [&] { set_connection_option(handle, text_of(key), text_of(value)); });
  };
  driver.ConnectionGetInfo = [](AdbcConnection*, const uint32_t* codes, size_t count,
                                ArrowArrayStream* out, AdbcError* error) {
    return guarded(error,
                   [&] { give(describe_driver({codes, codes != nullptr ? count : 0}), out); });
  };
  driver.ConnectionGetTableTypes = [](AdbcConnection*, ArrowArrayStream* out, AdbcError* error) {
    return guarded(error, [&] { give(describe_table_types(), out); });
  };
  driver.ConnectionGetTableSchema = [](AdbcConnection* handle, const char* catalog,
                                       const char* schema, const char* table, ArrowSchema* out,
                                       AdbcError* error) {
    return guarded(error, [&] {
      const Table found = connection_of(handle).table(
          qualified_name(text_of(catalog), text_of(schema), text_of(table)));
      check(arrow::ExportSchema(*schema_to_arrow(found.schema()), out));
    });
  };
  driver.ConnectionGetObjects = [](AdbcConnection* handle, int depth, const char* catalog,
                                   const char* schema, const char* table, const char** types,
                                   const char* column, ArrowArrayStream* out, AdbcError* error) {
    return guarded(error, [&] {
      ObjectFilter filter{depth == ADBC_OBJECT_DEPTH_ALL ? 4 : depth,
                          optional_text(catalog),
                          optional_text(schema),
                          optional_text(table),
                          optional_text(column),
                          types == nullptr};
      for (; types != nullptr && *types != nullptr; ++types)
        filter.has_tables |= to_upper(*types) == "TABLE";
      give(describe_objects(connection_of(handle), filter), out);
    });
  };
}

void add_statement_calls(AdbcDriver& driver) {
  driver.StatementRelease = release<AdbcCommand>;
  driver.StatementNew = [](AdbcConnection* connection, AdbcStatement* handle, AdbcError* error) {
    return guarded(error,
                   [&] { handle->private_data = new AdbcCommand(connection_of(connection)); });
  };
  driver.StatementSetSqlQuery = [](AdbcStatement* handle, const char* sql, AdbcError* error) {
    return guarded(error, [&] { state_of<AdbcCommand>(handle).set_sql(text_of(sql)); });
  };
  driver.StatementSetOption = [](AdbcStatement* handle, const char* key, const char* value,
                                 AdbcError* error) {
    return guarded(error,
                   [&] { state_of<AdbcCommand>(handle).set_option(text_of(key), text_of(value)); });
  };
  // A statement is planned with its parameters' values, so there is nothing to do before.
  driver.StatementPrepare = [](AdbcStatement* handle, AdbcError* error) {
    return guarded(error, [&] { state_of<AdbcCommand>(handle); });
  };
  driver.StatementBind = [](AdbcStatement* handle, ArrowArray* values, ArrowSchema* schema,
                            AdbcError* error) {
    return guarded(error, [&] {
      state_of<AdbcCommand>(handle).bind(unwrap(arrow::ImportRecordBatch(values, schema)));
    });
  };
  driver.StatementBindStream = [](AdbcStatement* handle, ArrowArrayStream* rows, AdbcError* error) {
    return guarded(error, [&] {
      state_of<AdbcCommand>(handle).bind(unwrap(arrow::ImportRecordBatchReader(rows)));
    });
  };
  driver.StatementExecuteQuery = [](AdbcStatement* handle, ArrowArrayStream* out, int64_t* count,
                                    AdbcError* error) {
    return guarded(error, [&] {
      auto [rows, affected] = state_of<AdbcCommand>(handle).execute(out != nullptr);
      if (count != nullptr) *count = affected;
      if (out != nullptr) give(std::move(rows), out);
    });
  };
}

}  // namespace
}  // namespace deltaic

extern "C" AdbcStatusCode AdbcDriverInit(int version, void* raw_driver, AdbcError* /*error*/) {
  using namespace deltaic;
  if (version != ADBC_VERSION_1_0_0 && version != ADBC_VERSION_1_1_0)
    return ADBC_STATUS_NOT_IMPLEMENTED;
  std::memset(raw_driver, 0,
              version == ADBC_VERSION_1_0_0 ? ADBC_DRIVER_1_0_0_SIZE : ADBC_DRIVER_1_1_0_SIZE);
  auto& driver = *static_cast<AdbcDriver*>(raw_driver);
  add_database_calls(driver);
  add_connection_calls(driver);
  add_statement_calls(driver);
  if (version == ADBC_VERSION_1_0_0) return ADBC_STATUS_OK;
  driver.StatementCancel = [](AdbcStatement* handle, AdbcError* error) {
    return guarded(error, [&] { state_of<AdbcCommand>(handle).cancel(); });
  };
  return ADBC_STATUS_OK;
}
