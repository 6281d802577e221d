#include "fpcore/enlarge.hpp"

#include <algorithm>
#include <type_traits>
#include <vector>

#include "dispatch.hpp"

namespace fpcore {
namespace {

struct Between {
  Index low, high;
  float part;
};

Between between(Axis axis, Index index, Index cells) {
  const float at = std::clamp(axis.first + static_cast<float>(index) * axis.step, 0.0f,
                              static_cast<float>(cells - 1));
  const Index low = std::min(static_cast<Index>(at), cells - 1);
  return {low, std::min(low + 1, cells - 1), at - static_cast<float>(low)};
}

template <typename T>
void fill(Plane<const float> cells, Axis across, Axis down, Plane<T> out, Index stride) {
  std::vector<Between> xs(out.width);
  for (Index x = 0; x < out.width; ++x) xs[x] = between(across, x, cells.width);
  // Two rows of cells are kept widened, each in the place that its parity gives it.
  std::vector<float> wide(2 * out.width);
  Index held[2] = {-1, -1};
  const auto widened = [&](Index y) {
    float* row = wide.data() + y % 2 * out.width;
    if (held[y % 2] != y) {
      held[y % 2] = y;
      const float* from = cells.row(y);
      for (Index x = 0; x < out.width; ++x) {
        row[x] = from[xs[x].low] + xs[x].part * (from[xs[x].high] - from[xs[x].low]);
      }
    }
    return row;
  };
  for (Index y = 0; y < out.height; ++y) {
    const Between at = between(down, y, cells.height);
    const float *above = widened(at.low), *below = widened(at.high);
    T* __restrict row = out.data + y * stride;
    for (Index x = 0, end = out.width; x < end; ++x) {
      const float value = above[x] + at.part * (below[x] - above[x]);
      if constexpr (std::is_same_v<T, bool>) {
        row[x] = value > 0.5f;
      } else {
        row[x] = value;
      }
    }
  }
}

FPCORE_VECTORISED void fill_values(Plane<const float> cells, Axis across, Axis down,
                                   Plane<float> out, Index stride) {
  fill(cells, across, down, out, stride);
}

FPCORE_VECTORISED void fill_mask(Plane<const float> cells, Axis across, Axis down, Plane<bool> out,
                                 Index stride) {
  fill(cells, across, down, out, stride);
}

}  // namespace

void enlarge(Plane<const float> cells, Axis across, Axis down, Plane<float> out, Index stride) {
  fill_values(cells, across, down, out, stride);
}

void enlarge(Plane<const float> cells, Axis across, Axis down, Plane<bool> out, Index stride) {
  fill_mask(cells, across, down, out, stride);
}

}  // namespace fpcore
