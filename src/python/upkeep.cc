#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "python/bindings.h"

namespace deltaic {

void python::bind_upkeep(nb::module_& module, nb::class_<Table>& table) {
  nb::class_<Alteration>(module, "Alteration")
      .def(nb::init<>())
      .def_rw("name", &Alteration::name)
      .def_rw("description", &Alteration::description)
      .def_rw("properties", &Alteration::properties)
      .def_rw("constraints", &Alteration::constraints)
      .def_rw("dropped_constraints", &Alteration::dropped_constraints)
      .def_rw("nullable_columns", &Alteration::nullable_columns)
      .def_rw("column_metadata", &Alteration::column_metadata)
      .def_prop_rw(
          "new_columns", [](const Alteration& self) { return schema_to_json(self.new_columns); },
          [](Alteration& self, std::string_view json) {
            self.new_columns = schema_from_json(json);
          });
  nb::class_<OptimizeOptions>(module, "OptimizeOptions")
      .def(nb::init<std::string, std::vector<std::string>>());
  nb::class_<OptimizeResult>(module, "OptimizeResult")
      .def_ro("version", &OptimizeResult::version)
      .def_ro("files_considered", &OptimizeResult::files_considered)
      .def_ro("partitions", &OptimizeResult::partitions)
      .def_ro("removed_sizes", &OptimizeResult::removed_sizes)
      .def_ro("added_sizes", &OptimizeResult::added_sizes);
  nb::class_<VacuumOptions>(module, "VacuumOptions")
      .def(nb::init<std::optional<double>, bool, bool, bool, std::vector<int64_t>>(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
  nb::class_<RestoreResult>(module, "RestoreResult")
      .def_ro("version", &RestoreResult::version)
      .def_ro("files_removed", &RestoreResult::files_removed)
      .def_ro("files_restored", &RestoreResult::files_restored);

  nb::class_<Verification>(module, "Verification")
      .def_ro("problems", &Verification::problems)
      .def_ro("readable_versions", &Verification::readable_versions)
      .def_ro("files_checked", &Verification::files_checked);
  nb::class_<AddFile>(module, "AddFile")
      .def(nb::init<std::string, NullableMap, int64_t, int64_t, bool, std::optional<std::string>>(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  nb::class_<FileChange>(module, "FileChange")
      .def("__init__", [](FileChange* self, std::string_view schema, std::vector<AddFile> added,
                          std::vector<std::pair<std::string, bool>> removed) {
        new (self) FileChange{schema_from_json(schema), std::move(added), std::move(removed)};
      });
  module.def(
      "commit_files",
      nb::overload_cast<std::string_view, const FileChange&, const WriteOptions&, const Settings&>(
          commit_files),
      WithoutGil());

  table.def("alter", &Table::alter, WithoutGil())
      .def("generate_manifest", &Table::generate_manifest, WithoutGil())
      .def("compact_log", &Table::compact_log, WithoutGil())
      .def("commit_files", &Table::commit_files, WithoutGil())
      .def("optimize", &Table::optimize, WithoutGil())
      .def("vacuum", &Table::vacuum, WithoutGil())
      .def("restore", &Table::restore, WithoutGil())
      .def("repair", &Table::repair, WithoutGil());
}

}  // namespace deltaic
