#include "fpcore/glance.hpp"

#include <pybind11/stl.h>

#include <array>

#include "arguments.hpp"
#include "bindings.hpp"
#include "fpcore/resample.hpp"

namespace fpcore::python {
namespace {

using Bytes = Array<std::uint8_t>;

Bytes checked_grey(const py::object& image) {
  return checked<std::uint8_t>(image, "grey", {kSome, kSome}, "(height, width)");
}

Bytes checked_rgb(const py::object& image) {
  return checked<std::uint8_t>(image, "rgb", {kSome, kSome, 3}, "(height, width, 3)");
}

Bytes luma(const py::object& image) {
  const auto rgb = checked_rgb(image);
  Bytes result({rgb.shape(0), rgb.shape(1)});
  std::uint8_t* grey = result.mutable_data();
  unlocked([&] { fpcore::luma(rgb.data(), rgb.shape(0) * rgb.shape(1), grey); });
  return result;
}

Bytes halve(const py::object& image) {
  const auto grey = checked_grey(image);
  Bytes result({(grey.shape(0) + 1) / 2, (grey.shape(1) + 1) / 2});
  const Plane<std::uint8_t> out{result.mutable_data(), result.shape(0), result.shape(1)};
  unlocked([&] { fpcore::halve(plane(grey), out); });
  return result;
}

Bytes resample(const py::object& image, std::array<Index, 2> size, std::array<double, 4> box) {
  const bool coloured = py::getattr(image, "ndim", py::none()).equal(py::int_(3));
  const auto pixels = coloured ? checked_rgb(image) : checked_grey(image);
  for (int axis = 0; axis < 2; ++axis) {
    require_range<Index>(size[axis], "size", 1, 100'000'000);
    require_range(box[axis + 2], "box", 0.0, static_cast<double>(pixels.shape(1 - axis)));
    require_range(box[axis], "box", 0.0, box[axis + 2]);
  }
  const Index channels = coloured ? 3 : 1;
  Bytes result = coloured ? Bytes({size[1], size[0], channels}) : Bytes({size[1], size[0]});
  const Plane<const std::uint8_t> in{pixels.data(), pixels.shape(0), pixels.shape(1) * channels};
  const Plane<std::uint8_t> out{result.mutable_data(), size[1], size[0] * channels};
  unlocked([&] { fpcore::resample(in, channels, {box[0], box[1], box[2], box[3]}, out); });
  return result;
}

// Has `fill` write planes with a value for each block of `grey`.
template <typename Fill>
Array<float> by_block(const Bytes& grey, Index channels, Fill fill) {
  Array<float> result({channels, glance_blocks(grey.shape(0)), glance_blocks(grey.shape(1))});
  const Planes<float> out{result.mutable_data(), channels, result.shape(1), result.shape(2)};
  unlocked([&] { fill(out); });
  return result;
}

Array<float> textures(const py::object& image) {
  const auto grey = checked_grey(image);
  return by_block(grey, kTextureChannels, [&](auto out) { fpcore::textures(plane(grey), out); });
}

Array<float> ridge_map(const py::object& image, const py::object& values) {
  const auto grey = checked_grey(image);
  const auto weights = checked<float>(values, "weights", {kGlanceWeights}, "(WEIGHTS,)");
  return by_block(grey, 2, [&](auto out) { fpcore::ridge_map(plane(grey), weights.data(), out); });
}

py::tuple patches(const py::object& values, float least, float least_peak) {
  const auto map = checked<float>(values, "ridge_map", {2, kSome, kSome}, "(2, rows, columns)");
  Array<std::int32_t> labels({map.shape(1), map.shape(2)});
  const Plane<std::int32_t> out{labels.mutable_data(), map.shape(1), map.shape(2)};
  const auto found = unlocked([&] { return fpcore::patches(planes(map), least, least_peak, out); });
  py::list result;
  for (const Patch& p : found) {
    result.append(py::make_tuple(py::make_tuple(p.left, p.top, p.right, p.bottom), p.blocks,
                                 py::make_tuple(p.peak_x, p.peak_y), p.log_period));
  }
  return py::make_tuple(result, labels);
}

}  // namespace

void register_glance(py::module_ module) {
  using namespace py::literals;
  module.attr("BLOCK_PX") = kGlanceBlock;
  module.attr("TEXTURE_CHANNELS") = kTextureChannels;
  module.attr("WIDTHS") = py::make_tuple(kGlanceWide, kGlanceNarrow, kGlanceNarrow, kGlanceNarrow);
  module.attr("WEIGHTS") = kGlanceWeights;
  module.def("luma", &luma, "rgb"_a);
  module.def("halve", &halve, "grey"_a);
  module.def("resample", &resample, "pixels"_a, "size"_a, "box"_a);
  module.def("textures", &textures, "grey"_a);
  module.def("ridge_map", &ridge_map, "grey"_a, "weights"_a);
  module.def("patches", &patches, "ridge_map"_a, "least"_a, "least_peak"_a);
}

}  // namespace fpcore::python
