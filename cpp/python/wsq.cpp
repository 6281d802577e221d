#include "fpcore/wsq.hpp"

#include <memory>
#include <string_view>

#include "arguments.hpp"
#include "bindings.hpp"

namespace fpcore::python {
namespace {

// Bytes cannot change, so they are safe to read without the GIL.
template <typename Read>
auto read_with(Read read, const py::object& content) {
  if (!py::isinstance<py::bytes>(content)) {
    refuse("content must be bytes, not {}", py::type::of(content).attr("__name__"));
  }
  const std::string_view file = py::reinterpret_borrow<py::bytes>(content);
  try {
    return unlocked([&] { return read(file); });
  } catch (const wsq::Damaged& error) {
    refuse("the WSQ image is {}; copy or save it again", error.what());
  }
}

py::tuple size(const py::object& content) {
  const wsq::Size found = read_with(wsq::size, content);
  return py::make_tuple(found.width, found.height);
}

py::tuple decode(const py::object& content) {
  auto owned = std::make_unique<wsq::Image>(read_with(wsq::decode, content));
  const py::capsule owner(owned.get(), [](void* image) { delete static_cast<wsq::Image*>(image); });
  const wsq::Image& image = *owned.release();
  return py::make_tuple(
      Array<std::uint8_t>({image.size.height, image.size.width}, image.pixels.data(), owner),
      image.ppi);
}

}  // namespace

void register_wsq(py::module_ module) {
  module.def("size", &size, py::arg("content"), "(width, height) from a WSQ file's header.");
  module.def("decode", &decode, py::arg("content"),
             "(pixels, pixels per inch or 0) of a WSQ file whose size the caller has checked.");
}

}  // namespace fpcore::python
