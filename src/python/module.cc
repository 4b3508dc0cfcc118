// deltaic._native: the C++ interface, one to one. The Python package gives it its public shape.

#include <arrow/array.h>
#include <arrow/scalar.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "base/fail.h"
#include "catalog/shared_store.h"
#include "cli/run.h"
#include "deltaic/deltaic.h"
#include "protocol/arrow_types.h"
#include "protocol/schema.h"
#include "python/bindings.h"
#include "python/capsules.h"

namespace deltaic::python {
namespace {

void bind_records(nb::module_& module) {
  nb::class_<Protocol>(module, "Protocol")
      .def_ro("min_reader_version", &Protocol::min_reader_version)
      .def_ro("min_writer_version", &Protocol::min_writer_version)
      .def_ro("reader_features", &Protocol::reader_features)
      .def_ro("writer_features", &Protocol::writer_features);
  nb::class_<Metadata>(module, "Metadata")
      .def_ro("id", &Metadata::id)
      .def_ro("name", &Metadata::name)
      .def_ro("description", &Metadata::description)
      .def_ro("schema_json", &Metadata::schema_json)
      .def_ro("partition_columns", &Metadata::partition_columns)
      .def_ro("configuration", &Metadata::configuration)
      .def_ro("created_time", &Metadata::created_time);
  nb::class_<HistoryEntry>(module, "HistoryEntry")
      .def_ro("version", &HistoryEntry::version)
      .def_ro("timestamp_millis", &HistoryEntry::timestamp_millis)
      .def_ro("commit_info", &HistoryEntry::commit_info);
  nb::class_<WriteResult>(module, "WriteResult").def_ro("version", &WriteResult::version);
}

void bind_options(nb::module_& module) {
  nb::enum_<Dialect>(module, "Dialect")
      .value("SPARK", Dialect::Spark)
      .value("DELTALAKE", Dialect::Deltalake);
  nb::enum_<SchemaMode>(module, "SchemaMode")
      .value("KEEP", SchemaMode::Keep)
      .value("MERGE", SchemaMode::Merge)
      .value("OVERWRITE", SchemaMode::Overwrite);
  nb::class_<Settings>(module, "Settings")
      .def(nb::init<>())
      .def_rw("threads", &Settings::threads)
      .def_rw("memory_limit", &Settings::memory_limit)
      .def_rw("storage", &Settings::storage);
  nb::class_<Condition>(module, "Condition").def(nb::init<std::string, Dialect>());
  nb::class_<AppTransaction>(module, "AppTransaction")
      .def(nb::init<std::string, int64_t, std::optional<int64_t>>(), nb::arg(), nb::arg(),
           nb::arg().none());
  nb::class_<ParquetOptions>(module, "ParquetOptions")
      .def_rw("codec", &ParquetOptions::codec)
      .def_rw("compression_level", &ParquetOptions::compression_level)
      .def_rw("row_group_rows", &ParquetOptions::row_group_rows)
      .def_rw("page_rows", &ParquetOptions::page_rows)
      .def_rw("page_bytes", &ParquetOptions::page_bytes)
      .def_rw("dictionary_bytes", &ParquetOptions::dictionary_bytes);
  nb::class_<CommitOptions>(module, "CommitOptions")
      .def_rw("transactions", &CommitOptions::transactions)
      .def_rw("user_metadata", &CommitOptions::user_metadata)
      .def_rw("max_retries", &CommitOptions::max_retries)
      .def_rw("checkpoint", &CommitOptions::checkpoint)
      .def_rw("clean_up_log", &CommitOptions::clean_up_log);
  nb::class_<WriteOptions>(module, "WriteOptions")
      .def("__init__",
           [](WriteOptions* self, std::string_view mode) {
             new (self) WriteOptions{.mode = parse_save_mode(mode)};
           })
      .def_rw("schema_mode", &WriteOptions::schema_mode)
      .def_rw("partition_by", &WriteOptions::partition_by)
      .def_rw("replace_where", &WriteOptions::replace_where)
      .def_rw("dialect", &WriteOptions::dialect)
      .def_rw("dynamic_partition_overwrite", &WriteOptions::dynamic_partition_overwrite)
      .def_rw("truncate_timestamps", &WriteOptions::truncate_timestamps)
      .def_rw("map_awkward_names", &WriteOptions::map_awkward_names)
      .def_rw("name", &WriteOptions::name)
      .def_rw("description", &WriteOptions::description)
      .def_rw("properties", &WriteOptions::properties)
      .def_rw("target_file_size", &WriteOptions::target_file_size)
      .def_rw("parquet", &WriteOptions::parquet)
      .def_rw("commit", &WriteOptions::commit);
  nb::class_<ConvertOptions>(module, "ConvertOptions")
      .def(
          "__init__",
          [](ConvertOptions* self, const std::optional<std::string>& partitions, bool bare_folders,
             bool collect_statistics, const WriteOptions& table) {
            new (self) ConvertOptions{
                partitions ? std::optional(schema_from_json(*partitions)) : std::nullopt,
                bare_folders, collect_statistics, table};
          },
          nb::arg().none(), nb::arg(), nb::arg(), nb::arg());
  module.def("parse_byte_size", parse_byte_size);
}

void bind_arrow(nb::module_& module) {
  nb::class_<Stream>(module, "Stream")
      .def_static("from_capsule", Stream::import)
      .def("export_stream", &Stream::export_stream)
      .def("export_schema", [](const Stream& self) { return export_schema(self.schema()); })
      .def("is_consumed", &Stream::is_consumed)
      .def("next", &Stream::next)
      .def("buffer", &Stream::buffer)
      .def("preview", &Stream::preview)
      .def("draw", &Stream::draw);
  module.def("schema_to_arrow", [](std::string_view json) {
    return export_schema(*schema_to_arrow(schema_from_json(json)));
  });
  module.def("schema_of_column", [](const std::string& name, std::string_view definition) {
    return schema_to_json({field_from_sql(name, definition)});
  });
  module.def("schema_from_arrow", [](const nb::capsule& schema) {
    return schema_to_json(schema_from_arrow(*import_schema(schema)));
  });
}

void bind_table(nb::module_& module) {
  nb::class_<Table> table(module, "Table");
  bind_changes(module, table);
  bind_upkeep(module, table);
  table.def_static("open", Table::open, nb::arg(), nb::arg().none(), nb::arg(), WithoutGil())
      .def_static("exists", Table::exists, WithoutGil())
      .def("at_version", &Table::at_version, nb::arg().none(), WithoutGil())
      .def("at_time", &Table::at_time, WithoutGil())
      .def("location", &Table::location)
      .def("address", &Table::address)
      .def("version", &Table::version)
      .def("metadata", &Table::metadata, nb::rv_policy::copy)
      .def("protocol", &Table::protocol, nb::rv_policy::copy)
      .def("settings", &Table::settings, nb::rv_policy::copy)
      .def(
          "scan",
          [](const Table& self, std::optional<std::vector<std::string>> columns,
             const Condition& where, bool string_views) {
            return Stream(self.scan({std::move(columns), where, {}, string_views}));
          },
          nb::arg().none(), nb::arg(), nb::arg(), WithoutGil())
      .def("count", &Table::count, WithoutGil())
      .def("history", &Table::history, nb::arg().none(), WithoutGil())
      .def("file_paths", &Table::file_paths, WithoutGil())
      .def("partitions", &Table::partitions, WithoutGil())
      .def(
          "file_statistics",
          [](const Table& self, const Condition& where) {
            return Stream(self.file_statistics(where));
          },
          WithoutGil())
      .def(
          "deletion_vectors", [](const Table& self) { return Stream(self.deletion_vectors()); },
          WithoutGil())
      .def("transaction_version", &Table::transaction_version, WithoutGil())
      .def("create_checkpoint", &Table::create_checkpoint, WithoutGil())
      .def("clean_up_log", &Table::clean_up_log, WithoutGil())
      .def("write", [](const Table& self, Stream& data, const WriteOptions& options) {
        BatchStream rows = data.take();
        const Unlocked unlocked;
        return self.write(std::move(rows), options);
      });
  module.def(
      "convert_to_delta",
      nb::overload_cast<std::string_view, const ConvertOptions&, const Settings&>(convert_to_delta),
      WithoutGil());
  module.def("is_shared_location", is_shared_location);
  module.def("write_table", [](std::string_view location, Stream& data, const WriteOptions& options,
                               const Settings& settings) {
    BatchStream rows = data.take();
    const Unlocked unlocked;
    return write_table(location, std::move(rows), options, settings);
  });
}

/// Each parameter comes as its name, which is empty if it is positional, its type and its text.
using ParameterTexts = std::vector<std::tuple<std::string, std::string, std::optional<nb::bytes>>>;

Parameters to_parameters(const ParameterTexts& texts) {
  Parameters parameters;
  for (const auto& [name, type_name, text] : texts) {
    auto& slot = name.empty() ? parameters.positional.emplace_back() : parameters.named[name];
    if (!text) continue;
    const DataType type = primitive_type(type_name).value_or(DataType());
    const std::optional<Value> value = parse_value({text->c_str(), text->size()}, type);
    if (!value)
      fail(ErrorCode::InvalidArgument, "The parameter {} does not fit {}", text->c_str(),
           type_name);
    slot = unwrap(make_array(type, {&value, 1})->GetScalar(0));
  }
  return parameters;
}

void bind_cratedb(nb::module_& module) {
  nb::class_<CrateTransfer>(module, "CrateTransfer")
      .def(nb::init<std::string, std::string>())
      .def_rw("columns", &CrateTransfer::columns)
      .def_rw("where", &CrateTransfer::where)
      .def_rw("key", &CrateTransfer::key)
      .def_rw("incremental", &CrateTransfer::incremental)
      .def_rw("truncate_timestamps", &CrateTransfer::truncate_timestamps)
      .def_rw("rename_columns", &CrateTransfer::rename_columns);
  module.def(
      "load_into_cratedb",
      [](const Connection& connection, const CrateTransfer& transfer) {
        const CrateLoad result = load_into_cratedb(connection, transfer);
        return std::tuple(result.version, result.rows_written, result.rows_deleted);
      },
      WithoutGil());
  module.def("save_from_cratedb", save_from_cratedb, WithoutGil());
  module.def(
      "query_cratedb",
      [](const std::string& cluster, const std::string& statement) {
        return Stream(query_cratedb(cluster, statement));
      },
      WithoutGil());
}

void bind_sql(nb::module_& module) {
  nb::class_<Connection>(module, "Connection")
      .def(nb::init<std::string_view, Settings, Dialect>())
      .def("warehouse", &Connection::warehouse)
      .def("table", &Connection::table, nb::arg(), nb::arg().none(), WithoutGil())
      .def("write",
           [](const Connection& self, std::string_view table, Stream& data,
              const WriteOptions& options) {
             BatchStream rows = data.take();
             const Unlocked unlocked;
             return self.write(table, std::move(rows), options);
           })
      .def(
          "create_table",
          [](const Connection& self, std::string_view table, std::string_view schema,
             const WriteOptions& options, const std::optional<std::string>& location) {
            return self.create_table(table, schema_from_json(schema), options, location);
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), WithoutGil())
      .def("clone", &Connection::clone, WithoutGil())
      .def("verify", &Connection::verify, WithoutGil())
      .def("register_table", &Connection::register_table, WithoutGil())
      .def("register_rows",
           [](Connection& self, std::string_view name, Stream& data) {
             BatchStream rows = data.take();
             const Unlocked unlocked;
             self.register_rows(name, std::move(rows));
           })
      .def("sql",
           [](const Connection& self, std::string_view statement, const ParameterTexts& texts) {
             const Parameters parameters = to_parameters(texts);
             const Unlocked unlocked;
             return Stream(self.sql(statement, parameters));
           });
}

}  // namespace
}  // namespace deltaic::python

NB_MODULE(_native, module) {
  using namespace deltaic;
  nanobind::set_leak_warnings(false);
  python::connect_to_host();
  python::bind_records(module);
  python::bind_options(module);
  python::bind_arrow(module);
  python::bind_table(module);
  python::bind_sql(module);
  python::bind_cratedb(module);
  python::bind_distributed(module);
  module.def("version", version);
  module.def("run_command_line", [](const std::vector<nanobind::bytes>& arguments) {
    std::vector<std::string> words;
    for (const nanobind::bytes& word : arguments) words.emplace_back(word.c_str(), word.size());
    const python::Unlocked unlocked;
    return run_command_line(std::move(words));
  });
}
