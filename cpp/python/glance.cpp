#include "bindings.hpp"

namespace fpcore::python {

void register_glance(pybind11::module_) {}

}  // namespace fpcore::python
