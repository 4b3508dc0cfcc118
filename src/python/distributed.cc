#include "deltaic/distributed.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "python/bindings.h"
#include "python/capsules.h"

namespace deltaic {

void python::bind_distributed(nb::module_& module) {
  module.def(
      "plan_scan",
      [](const Table& table, std::optional<std::vector<std::string>> columns,
         const Condition& where,
         int64_t bytes) { return plan_scan(table, {std::move(columns), where, {}, false}, bytes); },
      nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), WithoutGil());
  module.def("plan_appended", plan_appended, WithoutGil());
  module.def(
      "read_task",
      [](std::string_view task, const Settings& settings) {
        return Stream(read_task(task, settings));
      },
      WithoutGil());
  module.def(
      "plan_write",
      [](std::string_view location, std::string_view schema, const WriteOptions& options,
         const Settings& settings) {
        return plan_write(location, schema_from_json(schema), options, settings);
      },
      WithoutGil());
  module.def("write_task", [](std::string_view job, Stream& data, const Settings& settings) {
    BatchStream rows = data.take();
    const Unlocked unlocked;
    return write_task(job, std::move(rows), settings);
  });
  module.def("commit_write", commit_write, WithoutGil());
  module.def("abort_write", abort_write, WithoutGil());
  module.def("plan_optimize", plan_optimize, WithoutGil());
  module.def("optimize_task", optimize_task, WithoutGil());
  module.def("commit_optimize", commit_optimize, WithoutGil());
}

}  // namespace deltaic
