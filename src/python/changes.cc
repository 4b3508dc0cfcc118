#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <string>
#include <vector>

#include "python/bindings.h"
#include "python/capsules.h"

namespace deltaic {

void python::bind_changes(nb::module_& module, nb::class_<Table>& table) {
  nb::enum_<MergeClause::When>(module, "When")
      .value("MATCHED", MergeClause::When::Matched)
      .value("NOT_MATCHED", MergeClause::When::NotMatched)
      .value("NOT_MATCHED_BY_SOURCE", MergeClause::When::NotMatchedBySource);
  nb::enum_<MergeClause::Action>(module, "Action")
      .value("UPDATE", MergeClause::Action::Update)
      .value("DELETE", MergeClause::Action::Delete)
      .value("INSERT", MergeClause::Action::Insert);
  nb::class_<MergeClause>(module, "MergeClause")
      .def(nb::init<MergeClause::When, MergeClause::Action, std::string, std::optional<Assignments>,
                    std::vector<std::string>>(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  nb::class_<Merge>(module, "Merge")
      .def(nb::init<std::string, std::string, std::string, std::vector<MergeClause>>());
  nb::class_<FeedRange>(module, "FeedRange")
      .def(nb::init<std::optional<int64_t>, std::optional<int64_t>, std::optional<std::string>,
                    std::optional<std::string>, bool>(),
           nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg());
  nb::class_<ChangeResult>(module, "ChangeResult")
      .def_ro("version", &ChangeResult::version)
      .def_ro("source_rows", &ChangeResult::source_rows)
      .def_ro("rows_inserted", &ChangeResult::rows_inserted)
      .def_ro("rows_updated", &ChangeResult::rows_updated)
      .def_ro("rows_deleted", &ChangeResult::rows_deleted)
      .def_ro("rows_copied", &ChangeResult::rows_copied)
      .def_ro("files_scanned", &ChangeResult::files_scanned)
      .def_ro("files_skipped", &ChangeResult::files_skipped)
      .def_ro("files_added", &ChangeResult::files_added)
      .def_ro("files_removed", &ChangeResult::files_removed)
      .def_ro("scan_millis", &ChangeResult::scan_millis)
      .def_ro("total_millis", &ChangeResult::total_millis);

  table.def("delete_rows", &Table::delete_rows, WithoutGil())
      .def("update", &Table::update, WithoutGil())
      .def("merge",
           [](const Table& self, Stream& source, const Merge& merge, const WriteOptions& options) {
             BatchStream rows = source.take();
             const Unlocked unlocked;
             return self.merge(std::move(rows), merge, options);
           })
      .def(
          "changes",
          [](const Table& self, const FeedRange& range,
             std::optional<std::vector<std::string>> columns, const Condition& where) {
            return Stream(self.changes(range, {std::move(columns), where}));
          },
          nb::arg(), nb::arg().none(), nb::arg(), WithoutGil())
      .def("wait_for", &Table::wait_for, WithoutGil());
}

}  // namespace deltaic
