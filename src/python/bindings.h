#pragma once

#include "deltaic/table.h"
#include "python/host.h"

namespace deltaic::python {

void bind_changes(nb::module_& module, nb::class_<Table>& table);
void bind_distributed(nb::module_& module);
void bind_upkeep(nb::module_& module, nb::class_<Table>& table);

}  // namespace deltaic::python
