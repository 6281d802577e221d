#include <algorithm>

#include "groups.hpp"

namespace fpcore::features {

FPCORE_VECTORISED Map around(const Input& in, const Map& map, Index radius) {
  const Index columns = in.columns;
  Map result(map.size()), sums(columns + 2 * radius);
  for (Index row = 0; row < in.rows; ++row) {
    const Index top = std::max<Index>(row - radius, 0),
                bottom = std::min(row + radius + 1, in.rows);
    std::fill(sums.begin(), sums.end(), 0.0f);
    for (Index y = top; y < bottom; ++y) {
      for (Index x = 0; x < columns; ++x) sums[radius + x] += map[y * columns + x];
    }
    float* out = result.data() + row * columns;
    for (Index shift = 0; shift <= 2 * radius; ++shift) {
      for (Index x = 0; x < columns; ++x) out[x] += sums[x + shift];
    }
    for (Index x = 0; x < columns; ++x) {
      const Index across = std::min(x + radius + 1, columns) - std::max<Index>(x - radius, 0);
      out[x] /= static_cast<float>((bottom - top) * across);
    }
  }
  return result;
}

}  // namespace fpcore::features
