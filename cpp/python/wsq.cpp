#include "bindings.hpp"

namespace fpcore::python {

void register_wsq(pybind11::module_) {}

}  // namespace fpcore::python
