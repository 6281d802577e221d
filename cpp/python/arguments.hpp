// Argument checks for the bindings. Every failure is an fpcore.InputError.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <initializer_list>
#include <string>
#include <vector>

#include "fpcore/view.hpp"

namespace fpcore::python {

namespace py = pybind11;

template <typename T>
using Array = py::array_t<T, py::array::c_style | py::detail::npy_api::NPY_ARRAY_ALIGNED_>;

// In an expected shape: any length, or any but zero.
constexpr Index kAny = -1, kSome = -2;

template <typename... Values>
[[noreturn]] void refuse(const char* message, Values&&... values) {
  py::set_error(py::module_::import("fpcore.errors").attr("InputError"),
                py::str(message).format(std::forward<Values>(values)...));
  throw py::error_already_set();
}

// `value` as a contiguous array, copied only if its layout requires.
template <typename T>
Array<T> checked(const py::object& value, const char* name, std::initializer_list<Index> shape,
                 const char* shape_in_words) {
  if (!py::isinstance<py::array_t<T>>(value)) {
    refuse("{} must be a NumPy array of {}, not {}", name, py::dtype::of<T>(),
           py::getattr(value, "dtype", py::type::of(value).attr("__name__")));
  }
  const auto array = py::reinterpret_borrow<py::array>(value);
  const auto fits = [](Index wanted, Index length) {
    return wanted == kAny || (wanted == kSome ? length > 0 : wanted == length);
  };
  if (!std::equal(shape.begin(), shape.end(), array.shape(), array.shape() + array.ndim(), fits)) {
    refuse("{} must have shape {}, not {}", name, shape_in_words, value.attr("shape"));
  }
  return Array<T>(value);
}

inline void require_finite(const Array<float>& array, const char* name) {
  const auto finite = [](float value) { return std::isfinite(value); };
  if (!std::all_of(array.data(), array.data() + array.size(), finite)) {
    refuse("{} holds NaN or infinity; pass finite numbers", name);
  }
}

template <typename T>
void require_range(T value, const char* name, T least, T most) {
  if (!(value >= least && value <= most)) {
    refuse("{} must be from {:g} to {:g}, not {:g}", name, least, most, value);
  }
}

template <typename T>
Plane<const T> plane(const Array<T>& array) {
  return {array.data(), array.shape(0), array.shape(1)};
}

template <typename T>
Planes<const T> planes(const Array<T>& array) {
  return {array.data(), array.shape(0), array.shape(1), array.shape(2)};
}

// Structs whose fields are all of type T, as the rows of an array.
template <typename T, typename Struct>
Array<T> rows_of(const std::vector<Struct>& structs) {
  Array<T> result({structs.size(), sizeof(Struct) / sizeof(T)});
  if (!structs.empty()) std::memcpy(result.mutable_data(), structs.data(), result.nbytes());
  return result;
}

template <typename Struct>
std::vector<Struct> structs_of(const Array<float>& rows) {
  std::vector<Struct> structs(rows.shape(0));
  if (!structs.empty()) std::memcpy(structs.data(), rows.data(), rows.nbytes());
  return structs;
}

// Runs `work` with the GIL released. The caller's frame keeps the arrays alive meanwhile.
template <typename Work>
auto unlocked(Work work) {
  py::gil_scoped_release release;
  return work();
}

}  // namespace fpcore::python
