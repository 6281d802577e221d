// The kernels that are tied to the networks' inputs and outputs.
#include <pybind11/complex.h>

#include "arguments.hpp"
#include "bindings.hpp"
#include "fpcore/enlarge.hpp"
#include "fpcore/grid.hpp"
#include "fpcore/normalise.hpp"
#include "fpcore/print_view.hpp"
#include "fpcore/roi_align.hpp"

namespace fpcore::python {
namespace {

Array<std::uint8_t> checked_bytes(const py::object& value, const char* name) {
  return checked<std::uint8_t>(value, name, {kSome, kSome, kSome}, "(rows, columns, channels)");
}

Interleaved<const std::uint8_t> interleaved(const Array<std::uint8_t>& array) {
  return {array.data(), array.shape(0), array.shape(1), array.shape(2)};
}

void require_near(std::complex<float> value, const char* name) {
  require_range(std::abs(value), name, 0.0f, 1e8f);
}

Array<std::uint8_t> stem_input(const py::object& image, Index multiple) {
  const auto grey = checked<std::uint8_t>(image, "grey", {kSome, kSome}, "(height, width)");
  require_range<Index>(multiple, "multiple", 1, 1024);
  if (multiple % kStemGroup) refuse("multiple must be one of {}, not {}", kStemGroup, multiple);
  const auto padded = [&](Index length) { return (length + multiple - 1) / multiple * multiple; };
  const Index rows = padded(grey.shape(0)) / 2, columns = padded(grey.shape(1)) / kStemGroup;
  Array<std::uint8_t> result({rows, columns, kStemChannels});
  const Interleaved<std::uint8_t> out{result.mutable_data(), rows, columns, kStemChannels};
  unlocked([&] { fpcore::stem_input(plane(grey), out); });
  return result;
}

py::tuple read_grid(const py::object& bytes, const py::object& scales, Index rows, Index columns,
                    float threshold) {
  const auto grid = checked_bytes(bytes, "grid");
  const Index used = kGridCellChannels + kGridMaps;
  const auto steps = checked<float>(scales, "steps", {used}, "(21,)");
  for (Index k = 0; k < used; ++k) require_range(steps.at(k), "steps", 1e-4f, 1.0f);
  require_range<Index>(grid.shape(2), "the grid's channels", used, 1024);
  require_range<Index>(rows, "rows", 1, 2 * grid.shape(0));
  require_range<Index>(columns, "columns", 1, 2 * grid.shape(1));
  require_range(threshold, "threshold", 0.0f, 1.0f);
  Array<float> maps({kGridMaps, rows, columns});
  const Planes<float> out{maps.mutable_data(), kGridMaps, rows, columns};
  const auto proposals = unlocked([&] {
    grid_maps(interleaved(grid), steps.data(), out);
    return grid_proposals(interleaved(grid), steps.data(), threshold);
  });
  return py::make_tuple(maps, rows_of<float>(proposals));
}

Array<float> merged_patches(const py::object& fine_map, const py::object& coarse_map,
                            const py::object& rows, Index bins, float scale, float step) {
  const auto fine = checked_bytes(fine_map, "fine");
  const Index channels = fine.shape(2);
  const auto coarse = checked<std::uint8_t>(coarse_map, "coarse", {kSome, kSome, channels},
                                            "(rows, columns, the channels of fine)");
  const auto array = checked<float>(rows, "boxes", {kAny, 4}, "(n, 4)");
  require_finite(array, "boxes");
  require_range<Index>(bins, "bins", 1, 256);
  require_range(scale, "scale", 1e-4f, 1e4f);
  const auto boxes = structs_of<Box>(array);
  Array<float> result({array.shape(0), bins, bins, channels});
  Interleaved<float> patch{result.mutable_data(), bins, bins, channels};
  unlocked([&] {
    for (const Box& box : boxes) {
      std::fill(patch.data, patch.at(bins, 0), 0.0f);
      add_roi(interleaved(fine), box, scale, step, patch);
      add_roi(interleaved(coarse), box, scale / 2, step, patch);
      patch.data = patch.at(bins, 0);
    }
  });
  return result;
}

Array<float> print_view(const py::object& stack, const py::object& cells, std::int32_t number,
                        const py::object& points, std::complex<float> origin,
                        std::complex<float> step, Index rows, Index columns, float usual_period) {
  const auto maps = checked<float>(stack, "maps", {kGridMaps, kSome, kSome}, "(5, rows, columns)");
  const auto labels =
      checked<std::int32_t>(cells, "labels", {maps.shape(1), maps.shape(2)}, "of one map");
  const auto array = checked<float>(points, "marks", {kAny, 5}, "(n, 5)");
  for (Index i = 0; i < array.size(); ++i) require_near(array.data()[i], "marks");
  require_near(origin, "origin");
  require_range(std::abs(step), "step", 1e-3f, 1e3f);
  require_range<Index>(std::min(rows, columns), "rows and columns", 1, 1 << 24);
  const auto marks = structs_of<Mark>(array);
  Array<float> result({kViewPlanes, rows, columns});
  const Planes<float> view{result.mutable_data(), kViewPlanes, rows, columns};
  unlocked([&] {
    fpcore::print_view(planes(maps), plane(labels), number, marks, origin, step, usual_period,
                       view);
  });
  return result;
}

template <typename T>
void enlarge(const py::object& map, std::complex<float> first, std::complex<float> step,
             py::array_t<T, 0> target) {
  const auto cells = checked<float>(map, "cells", {kSome, kSome}, "(rows, columns)");
  require_near(first, "first");
  require_near(step, "step");
  constexpr auto size = static_cast<Index>(sizeof(T));
  if (target.ndim() == 2 && target.size() == 0) return;
  if (target.ndim() != 2 || !target.writeable() || target.strides(0) % size ||
      (target.shape(1) > 1 && target.strides(1) != size)) {
    refuse("out must be a writable image whose rows are contiguous");
  }
  const Plane<T> out{target.mutable_data(), target.shape(0), target.shape(1)};
  const Index stride = target.strides(0) / size;
  unlocked([&] {
    fpcore::enlarge(plane(cells), {first.real(), step.real()}, {first.imag(), step.imag()}, out,
                    stride);
  });
}

}  // namespace

void register_stages(py::module_ module) {
  using namespace pybind11::literals;
  module.def("stem_input", &stem_input, "grey"_a, "multiple"_a,
             "The backbone's input: the normalised image in bytes, gathered for its first layer.");
  module.def("read_grid", &read_grid, "grid"_a, "steps"_a, "rows"_a, "columns"_a, "threshold"_a,
             "The grid's five maps by cell, and its proposals as rows of (x, y, score).");
  module.def("merged_patches", &merged_patches, "fine"_a, "coarse"_a, "boxes"_a, "bins"_a,
             "scale"_a, "step"_a,
             "RoIAlign of two maps of bytes, one half the other's size, summed.");
  module.def("print_view", &print_view, "maps"_a, "labels"_a, "number"_a, "marks"_a, "origin"_a,
             "step"_a, "rows"_a, "columns"_a, "usual_period"_a,
             "One region's flow, extent and points on a turned lattice.");
  module.def("enlarge", &enlarge<float>, "cells"_a, "first"_a, "step"_a, "out"_a.noconvert(),
             "Fills `out` with readings of `cells`; as bool, with whether they are over one half.");
  module.def("enlarge", &enlarge<bool>, "cells"_a, "first"_a, "step"_a, "out"_a.noconvert());
}

}  // namespace fpcore::python
