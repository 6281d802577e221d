// Each function fills one submodule of fpcore._core, whose stub is in python/fpcore/_core.
#pragma once

#include <pybind11/pybind11.h>

namespace fpcore::python {

void register_glance(pybind11::module_ module);
void register_stages(pybind11::module_ module);
void register_wsq(pybind11::module_ module);

}  // namespace fpcore::python
