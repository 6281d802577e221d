#include <pybind11/complex.h>
#include <pybind11/stl.h>

#include <optional>

#include "arguments.hpp"
#include "bindings.hpp"
#include "fpcore/bend.hpp"
#include "fpcore/block_features.hpp"
#include "fpcore/extent.hpp"
#include "fpcore/normalise.hpp"
#include "fpcore/proposals.hpp"
#include "fpcore/regions.hpp"
#include "fpcore/ridge_period.hpp"
#include "fpcore/roi_align.hpp"

namespace fpcore::python {
namespace {

Array<float> normalise(const py::object& image, Index multiple) {
  const auto grey = checked<std::uint8_t>(image, "grey", {kSome, kSome}, "(height, width)");
  require_range<Index>(multiple, "multiple", 1, 1024);
  const auto padded = [&](Index length) { return (length + multiple - 1) / multiple * multiple; };
  Array<float> result({padded(grey.shape(0)), padded(grey.shape(1))});
  const Plane<float> out{result.mutable_data(), result.shape(0), result.shape(1)};
  unlocked([&] { fpcore::normalise(plane(grey), out); });
  return result;
}

Array<float> decode_grid(const py::object& cells, float threshold, float stride) {
  const auto grid = checked<float>(cells, "grid", {3, kAny, kAny}, "(3, rows, columns)");
  require_range(threshold, "threshold", 0.0f, 1.0f);
  require_range(stride, "stride", 1.0f, 1024.0f);
  return rows_of<float>(
      unlocked([&] { return fpcore::decode_grid(planes(grid), stride, threshold); }));
}

Array<Index> nms(const py::object& rows, float radius, Index limit) {
  const auto array = checked<float>(rows, "proposals", {kAny, 3}, "(n, 3)");
  require_finite(array, "proposals");
  require_range(radius, "radius", 0.0f, 1e6f);
  require_range<Index>(limit, "limit", 0, 1'000'000'000);
  const auto proposals = structs_of<Proposal>(array);
  const auto kept = unlocked([&] { return fpcore::nms(proposals, radius, limit); });
  return Array<Index>(static_cast<Index>(kept.size()), kept.data());
}

Array<float> roi_align(const py::object& map, const py::object& rows, Index bins, float scale,
                       Index samples) {
  const auto features =
      checked<float>(map, "features", {kSome, kSome, kSome}, "(channels, rows, columns)");
  const auto boxes = checked<float>(rows, "boxes", {kAny, 4}, "(n, 4)");
  require_finite(boxes, "boxes");
  require_range<Index>(bins, "bins", 1, 256);
  require_range(scale, "scale", 1e-4f, 1e4f);
  require_range<Index>(samples, "samples", 1, 16);
  const Index count = boxes.shape(0), channels = features.shape(0);
  Array<float> result({count, channels, bins, bins});
  float* out = result.mutable_data();
  unlocked([&] {
    for (Index i = 0; i < count; ++i) {
      const float* box = plane(boxes).row(i);
      fpcore::roi_align(planes(features), {box[0], box[1], box[2], box[3]}, scale, samples,
                        {out + i * channels * bins * bins, channels, bins, bins});
    }
  });
  return result;
}

Array<float> ridge_periods(const py::object& image, const py::object& rows) {
  const auto grey = checked<std::uint8_t>(image, "grey", {kSome, kSome}, "(height, width)");
  const auto array = checked<float>(rows, "probes", {kAny, 3}, "(n, 3)");
  require_finite(array, "probes");
  const auto probes = structs_of<Probe>(array);
  return rows_of<float>(unlocked([&] { return fpcore::ridge_periods(plane(grey), probes); }));
}

Array<std::int32_t> label_regions(const py::object& cells, Index join, Index largest_hole,
                                  Index smallest_area) {
  const auto mask = checked<bool>(cells, "mask", {kSome, kSome}, "(rows, columns)");
  require_range<Index>(join, "join", 0, 64);
  Array<std::int32_t> result({mask.shape(0), mask.shape(1)});
  const Plane<std::int32_t> labels{result.mutable_data(), mask.shape(0), mask.shape(1)};
  unlocked(
      [&] { fpcore::label_regions(plane(mask), {join, largest_hole, smallest_area}, labels); });
  return result;
}

py::list outlines(const py::object& cells, std::int32_t count, bool smooth) {
  const auto labels = checked<std::int32_t>(cells, "labels", {kSome, kSome}, "(rows, columns)");
  require_range<Index>(count, "count", 0, labels.size());
  py::list result;
  for (const auto& corners :
       unlocked([&] { return fpcore::outlines(plane(labels), count, smooth); })) {
    result.append(rows_of<std::int32_t>(corners));
  }
  return result;
}

Array<double> region_sums(const py::object& cells, const py::object& map, std::int32_t count) {
  const auto labels = checked<std::int32_t>(cells, "labels", {kSome, kSome}, "(rows, columns)");
  const auto values =
      checked<float>(map, "values", {labels.shape(0), labels.shape(1)}, "of labels");
  require_range<Index>(count, "count", 0, labels.size());
  return rows_of<double>(
      unlocked([&] { return fpcore::region_sums(plane(labels), plane(values), count); }));
}

py::tuple marked_extent(const py::object& image, Index least) {
  const auto grey = checked<std::uint8_t>(image, "grey", {kSome, kSome}, "(height, width)");
  require_range<Index>(least, "least", 1, 1'000'000);
  const Extent found = unlocked([&] { return fpcore::marked_extent(plane(grey), least); });
  return py::make_tuple(found.left, found.top, found.right, found.bottom);
}

std::complex<float> sharpest_bend(const py::object& samples) {
  const auto print = checked<float>(samples, "planes", {3, kSome, kSome}, "(3, rows, columns)");
  require_finite(print, "planes");
  return unlocked([&] { return fpcore::sharpest_bend(planes(print)); });
}

py::dict block_features(const py::object& image, Index size, std::optional<Index> step,
                        const std::optional<std::vector<std::string>>& names) {
  const char* shapes = "(height, width) or (height, width, 3)";
  const bool rgb = py::getattr(image, "ndim", py::int_(2)).equal(py::int_(3));
  const auto pixels = rgb ? checked<std::uint8_t>(image, "image", {kSome, kSome, 3}, shapes)
                          : checked<std::uint8_t>(image, "image", {kSome, kSome}, shapes);
  const Blocks blocks{size, step.value_or(size)};
  require_range<Index>(blocks.size, "block", 4, 256);
  require_range<Index>(blocks.step, "step", 1, 4096);
  const std::vector<std::string> known = feature_names(), wanted = names.value_or(known);
  for (const std::string& name : wanted) {
    if (std::find(known.begin(), known.end(), name) == known.end()) {
      refuse("there is no feature {!r}; choose from {}", name, known);
    }
  }
  const Picture picture{pixels.data(), pixels.shape(0), pixels.shape(1), rgb ? 3 : 1};
  py::dict result;
  for (const Feature& feature :
       unlocked([&] { return fpcore::block_features(picture, blocks, wanted); })) {
    result[py::str(feature.name)] = Array<float>(
        {blocks.along(picture.height), blocks.along(picture.width)}, feature.values.data());
  }
  return result;
}

}  // namespace
}  // namespace fpcore::python

PYBIND11_MODULE(_core, module) {
  namespace bound = fpcore::python;
  using namespace pybind11::literals;

  bound::register_glance(module.def_submodule("glance"));
  bound::register_stages(module.def_submodule("stages"));
  bound::register_wsq(module.def_submodule("wsq"));

  module.def("normalise", &bound::normalise, "grey"_a, "multiple"_a = 1,
             "A uint8 image without its lighting and contrast, zero-padded to a multiple.");
  module.def("decode_grid", &bound::decode_grid, "grid"_a, "threshold"_a, "stride"_a = 4.0f,
             "Rows of (x, y, score) for the cells of (score, dx, dy) that reach the threshold.");
  module.def("nms", &bound::nms, "proposals"_a, "radius"_a, "limit"_a = 100,
             "Indices of the rows of (x, y, score) that no better row is near, best first.");
  module.def("roi_align", &bound::roi_align, "features"_a, "boxes"_a, "bins"_a = 12,
             "scale"_a = 0.25f, "samples"_a = 1,
             "A (channels, bins, bins) patch for each row of (left, top, right, bottom).");
  module.def("block_features", &bound::block_features, "image"_a, "block"_a = 32,
             "step"_a = pybind11::none(), "names"_a = pybind11::none(),
             "Features of a uint8 grey or RGB image by name, each an array of one value a block.");
  module.def(
      "ridge_periods", &bound::ridge_periods, "grey"_a, "probes"_a,
      "(pixels between ridges, share of the power) for each row of (x, y, flow in radians).");
  module.def("label_regions", &bound::label_regions, "mask"_a, "join"_a = 0, "largest_hole"_a = 0,
             "smallest_area"_a = 1,
             "Regions numbered from 1, largest first, with gaps closed and holes filled.");
  module.def("outlines", &bound::outlines, "labels"_a, "count"_a, "smooth"_a = false,
             "For each of the first `count` regions, its boundary as rows of (x, y) corners.");
  module.def("region_sums", &bound::region_sums, "labels"_a, "values"_a, "count"_a,
             "For each of the first `count` regions, a row of its cells and their values' sum.");
  module.def("marked_extent", &bound::marked_extent, "grey"_a, "least"_a,
             "(left, top, right, bottom) of an image without its blank margins.");
  module.def("sharpest_bend", &bound::sharpest_bend, "planes"_a,
             "Column + 1j * row where the flow in planes of (cos, sin, inside) curves most.");
}
